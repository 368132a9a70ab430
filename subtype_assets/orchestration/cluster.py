"""PLACEHOLDER."""

from contextlib import nullcontext


def fan_out_to(layout, scheduler):
    return nullcontext()
