"""Whether a trial's arms, within subtypes, are still as randomisation left them."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from subtype_assets.methods.arrays import Bools
from subtype_assets.methods.contingency import chi_square_tests
from subtype_assets.methods.seeds import generator

_IMBALANCE = 0.1  # between arms, in the share of patients with a subtype
_IMBALANCE_P = 0.001
_SHAPED_P = 0.01
_MIGRATIONS = 15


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


def p_after_migration(
    test: Callable[[NDArray], float],
    subtypes: ArrayLike,
    is_control: Bools,
    trials: ArrayLike,
    seed: int,
) -> float:
    """The p-value of an interaction if treatment caused all of the arms' difference in subtypes.

    A side effect that moves robust patients into the frail subtype makes the drug seem to help
    there. Moving as many controls the same way, at random, makes the arms alike again. This is the
    median, over such draws, of `test(subtypes)`. It assumes that who moves is unrelated to outcome
    within a subtype.
    """
    names, codes = np.unique(np.asarray(subtypes), return_inverse=True)
    rng, trials, p_values = generator(seed, "migration"), np.asarray(trials), []
    for _ in range(_MIGRATIONS):
        moved = codes.copy()
        for trial in np.unique(trials):
            controls = np.flatnonzero((trials == trial) & is_control)
            treated = np.sort(codes[(trials == trial) & ~is_control])
            places = (np.arange(len(controls)) + 0.5) * len(treated) / len(controls)
            wanted = np.bincount(treated[places.astype(int)], minlength=len(names))
            lacking = wanted - np.bincount(codes[controls], minlength=len(names))
            leaving = [
                rng.permutation(controls[codes[controls] == code])[: max(-count, 0)]
                for code, count in enumerate(lacking)
            ]
            arriving = np.repeat(np.arange(len(names)), lacking.clip(0))
            moved[np.concatenate(leaving)] = rng.permutation(arriving)
        p_values.append(test(names[moved]))
    return float(np.median(p_values))


def _association(counts: np.ndarray) -> float:
    if min(counts.shape) < 2:
        return np.nan
    return float(chi_square_tests(counts[None], generator(0, "balance"))[1][0])
