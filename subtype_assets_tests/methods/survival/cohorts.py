"""Simulated follow-up, and readers of R's reference outputs."""

import json

import numpy as np
import pandas as pd

from subtype_assets.methods.survival.outcome import Outcome

# Expected values for these twelve patients come from R's survival 3.5.
TWELVE = Outcome([1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 9, 10], [1, 1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 0])
TWELVE_X = np.array([1, 1, 0, 1, 1, 1, 0, 0, 1, 0, 0, 0])


def simulate(risk, rng, strata=None, decimals=8):
    """Exponential times under a log hazard, about a third censored. Rounding makes ties."""
    death, loss = rng.exponential(np.exp(-risk)), rng.exponential(2, len(risk))
    return Outcome(np.minimum(death, loss).round(decimals), death <= loss, strata)


def reference_case(oracles, file, number):
    """One R result, the table that it used, its outcome, and its formula's other terms."""
    case = json.loads((oracles / "survival" / file).read_text())[number]
    table = pd.read_csv(oracles / "inputs" / "survival" / f"{case['data']}.csv")
    response, right = case["formula"].split("~")
    right, _, stratum = right.removesuffix(")" * ("strata" in right)).partition("+strata(")
    time = table["months" if "months" in response else "time"]
    outcome = Outcome(time, table["event"], table[stratum] if stratum else None)
    return case, table, outcome, right.split("+")
