"""Differences in restricted mean survival, taken within trials and then averaged."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtype_assets.methods.arrays import one_hot
from subtype_assets.methods.survival.inference import Z_95, chi_square_p
from subtype_assets.methods.survival.kaplan_meier import Curve
from subtype_assets.methods.survival.outcome import Outcome, code_groups, split_by_group

DIFFERENCE_COLUMNS = ["level", "rmst", "reference_rmst", "difference", "lower", "upper", "patients"]

_SETS_THE_HORIZON = 10


def common_horizon(outcome: Outcome, cells: ArrayLike) -> float:
    """The latest time up to which every cell of ten patients or more has a curve.

    A curve that has reached zero is known for ever. A smaller cell must not cut everyone's short.
    """
    parts = split_by_group(outcome, cells).values()
    curves = [Curve.of(part) for part in parts if len(part) >= _SETS_THE_HORIZON]
    ends = [curve.time[-1] for curve in curves if curve.survival[-1] > 0]
    return float(min(ends, default=outcome.time.max(initial=0)))


def restricted_differences(
    outcome: Outcome, groups: ArrayLike, reference: object, horizon: float
) -> pd.DataFrame:
    """One row of `DIFFERENCE_COLUMNS` for each group but the reference.

    The means are taken within each of the outcome's strata that holds both groups, and weighted
    by its patients. They are missing if one of those curves ends before the horizon.
    """
    names = np.asarray(groups)
    strata = [
        split_by_group(outcome.take(outcome.strata == code), names[outcome.strata == code])
        for code in np.unique(outcome.strata)
    ]
    rows = []
    for name in code_groups(names)[0].tolist():
        pairs = [(s[name], s[reference]) for s in strata if name in s and reference in s]
        if name == reference or not pairs:
            continue
        sizes = np.array([len(own) + len(other) for own, other in pairs])
        areas = np.array([[Curve.of(p).restricted_mean(horizon) for p in pair] for pair in pairs])
        weights = sizes / sizes.sum()
        own, other = weights @ areas[:, :, 0]
        margin = Z_95 * np.sqrt(weights**2 @ (areas[:, :, 1] ** 2).sum(axis=1)) or np.nan
        gap = own - other
        rows.append((name, own, other, gap, gap - margin, gap + margin, sizes.sum()))
    return pd.DataFrame(rows, columns=DIFFERENCE_COLUMNS)


def restricted_interaction(
    outcome: Outcome, arms: ArrayLike, subtypes: ArrayLike, horizon: float
) -> tuple[float, int, float]:
    """The Wald test that an arm gains the same time in every subtype, within the outcome's strata.

    It is weighted least squares on the restricted means of the cells of stratum, arm and subtype.
    A cell with under ten patients, with no event or with no curve at the horizon is left out.
    One hazard ratio gains more time where prognosis is middling, so this can reject without the
    ratios differing.
    """
    patients = pd.DataFrame({"stratum": outcome.strata, "arm": arms, "subtype": subtypes})
    rows = [
        (*key, *Curve.of(outcome.take(members)).restricted_mean(horizon))
        for key, members in patients.groupby(list(patients)).indices.items()
        if len(members) >= _SETS_THE_HORIZON
    ]
    cells = pd.DataFrame(rows, columns=[*patients, "mean", "se"]).query("se > 0")
    if cells.empty:
        return np.nan, 0, np.nan

    def misfit(*factors: list[str]) -> tuple[float, int]:
        x = np.hstack([one_hot(cells.groupby(names).ngroup().to_numpy()) for names in factors])
        x, y = x / cells[["se"]].to_numpy(), (cells["mean"] / cells["se"]).to_numpy()
        coefficients, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-10)
        return float(((y - x @ coefficients) ** 2).sum()), int(rank)

    main = ["stratum", "arm"], ["stratum", "subtype"]
    nested, full = misfit(*main), misfit(*main, ["arm", "subtype"])
    df = full[1] - nested[1]
    statistic = max(nested[0] - full[0], 0.0) if df else np.nan
    return statistic, df, chi_square_p(statistic, df)
