"""PLACEHOLDER."""


def add_profiles(study): ...
