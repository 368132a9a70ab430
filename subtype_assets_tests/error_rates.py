"""A check of a false-positive rate that tells 17% from the nominal 5%.

A true rate of 17% fails it over 99 times in 100, and one of 5% passes over 99 times in 100.
test_error_rates.py computes both chances.
"""

from math import log

RUNS, MOST = 200, 19
NOMINAL, TOO_HIGH = 0.05, 0.17
_ODDS = 150


def is_settled(errors, runs):
    """Wald's sequential test: so few errors are 150 times as likely at 5% as at 17%."""
    right = runs - errors
    odds = errors * log(NOMINAL / TOO_HIGH) + right * log((1 - NOMINAL) / (1 - TOO_HIGH))
    return odds >= log(_ODDS)


def assert_rare(errs, stops_early=True):
    """`errs(run)` says whether a simulation ends in an error. At most 19 of 200 may.

    Stopping early takes 38 runs if none errs, and about 70 at a rate of 5%.
    """
    errors = 0
    for run in range(RUNS):
        errors += bool(errs(run))
        assert errors <= MOST, f"{errors} errors in {run + 1} runs"
        if stops_early and is_settled(errors, run + 1):
            return
