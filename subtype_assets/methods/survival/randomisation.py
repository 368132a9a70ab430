"""Whether a trial's arms, within subtypes, are still as randomisation left them."""

import numpy as np
import pandas as pd

from subtype_assets.methods.profiles.contingency import chi_square_tests
from subtype_assets.methods.seeds import generator

_IMBALANCE = 0.1  # between arms, in the share of patients with a subtype
_IMBALANCE_P = 0.001
_SHAPED_P = 0.01


def judge_design(
    arms: pd.Series,
    subtypes: pd.Series,
    is_randomised: bool = True,
    is_selected: bool = False,
    is_after_baseline: bool = False,
) -> tuple[str, float]:
    """The design, and the p-value of subtype against arm.

    What was measured before randomisation is independent of the arm. Subtypes that are not were
    shaped by the treatment, and comparing arms within them compares unlike patients.
    """
    if arms.nunique() < 2:
        return "single_arm", np.nan
    p_value = _association(pd.crosstab(arms, subtypes).to_numpy())
    has_subtype = pd.crosstab(arms, subtypes.notna()).to_numpy()
    spread = np.ptp(has_subtype[:, -1] / has_subtype.sum(axis=1))
    faults = {
        "not_randomised": not is_randomised,
        "selected": is_selected,
        "after_baseline": is_after_baseline,
        "unbalanced": spread > _IMBALANCE and _association(has_subtype) < _IMBALANCE_P,
        "shaped_by_arm": p_value < _SHAPED_P,
    }
    return next((name for name, applies in faults.items() if applies), "randomised"), p_value


def _association(counts: np.ndarray) -> float:
    if min(counts.shape) < 2:
        return np.nan
    return float(chi_square_tests(counts[None], generator(0, "balance"))[1][0])
