"""PLACEHOLDER."""


def add_trials(study): ...
