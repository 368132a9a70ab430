"""Rates at fixed times, read off each group's curve, and their differences from a reference."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from subtype_assets.methods.survival.inference import Z_95

_READ = ["estimate", "se", "lower", "upper"]


def landmark_rates(
    curves: pd.DataFrame, times: Collection[float], reference: object, start: float = 1.0
) -> pd.DataFrame:
    """One row per group and time: estimate, lower, upper, and a difference with its Wald limits.

    `curves` has group, time, estimate, se, lower and upper, and each is `start` before its first
    row. A time past a group's follow-up has no row.
    """
    rows = []
    for name, curve in curves.groupby("group"):
        steps = np.vstack([[start, 0, start, start], curve[_READ].to_numpy(float)])
        rows += [
            (name, time, *steps[curve["time"].searchsorted(time, side="right")])
            for time in times
            if time <= curve["time"].iloc[-1]
        ]
    rates = pd.DataFrame(rows, columns=["group", "time", *_READ]).astype(
        dict.fromkeys(_READ, float)
    )
    is_reference = rates["group"] == reference
    other = rates[is_reference].set_index("time").reindex(rates["time"]).set_axis(rates.index)
    gap = (rates["estimate"] - other["estimate"]).mask(is_reference)
    margin = Z_95 * np.hypot(rates["se"], other["se"]).replace(0, np.nan)
    return rates.assign(
        difference=gap, difference_lower=gap - margin, difference_upper=gap + margin
    )
