"""How wide a gap a study could have shown."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.dip import dip_p_value
from subtype_assets.methods.selection.trough import trough_p_value

POWER = 0.8

_WIDTHS = [tenths / 10 for tenths in (*range(25, 100), *range(100, 301, 5))]
_DRAWS = 100
_MOST_PATIENTS = 2000
_TRAINED = 0.8  # the share of patients in which a line is found


@cache
def detectable_by_dip(patients: int, features: int) -> float:
    """For a consensus, whose test of two clusters has a third of the error rate."""
    return _detectable(patients, features, lambda places: dip_p_value(places) < 0.017)


@cache
def detectable_by_trough(patients: int, features: int, least: int) -> float:
    """For a tree, whose first line has about three fifths of the error rate."""
    return _detectable(patients, features, lambda places: trough_p_value(places, least) < 0.03)


def _detectable(patients: int, features: int, is_shown: Callable[[Floats], bool]) -> float:
    """The distance, in standard deviations, at which two equal groups are shown 4 times in 5.

    It is missing if there is none. The test is run on simulated places along a known line, and
    the distance is widened by what is lost in finding that line among independent features, as a
    leading principal component.
    """
    size = min(patients, _MOST_PATIENTS)
    sides, noise = np.arange(size) % 2, generator(0, "power").normal(size=(_DRAWS, size))

    def suffices(width: float) -> bool:
        strength, dilution = width**2 / 4, features / (_TRAINED * patients)
        kept = max(1 - dilution / strength**2, 1e-6) / (1 + dilution / strength)
        return bool(
            np.mean([is_shown(sides + row / (width * kept**0.5)) for row in noise]) >= POWER
        )

    found = bisect_left(_WIDTHS, True, key=suffices)
    return float(_WIDTHS[found]) if found < len(_WIDTHS) else np.nan
