"""PLACEHOLDER."""


def section(results):
    return None
