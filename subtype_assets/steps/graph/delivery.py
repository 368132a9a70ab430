"""PLACEHOLDER."""


def with_delivery(layout, name, given):
    return given
