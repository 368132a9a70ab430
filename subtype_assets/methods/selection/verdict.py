"""Whether the data hold subtypes at all, and which borders between subtypes are gaps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.stats import chi2_contingency

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints, cross_table
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.selection.coarseness import feature_steps
from subtype_assets.methods.selection.gaps import border_p_values, gap_p_value
from subtype_assets.methods.selection.gaussian_null import gaussian_null_test
from subtype_assets.methods.space import centres, subsample

_MAX_PATIENTS = 2000
_COMPONENTS = 8
STRONG_ASSOCIATION = 0.7  # Cramér's V; its square is about a half
_BATCH_SHARE = 0.25
_LEAST_CROSSING, _CROSSING_SHARE = 5, 0.04
_DEEP = 0.8  # of the way from one side's mean to the other's


@dataclass(frozen=True)
class Border:
    """Two subtypes, and whether a gap lies between them. The p-value is adjusted for all pairs."""

    first: int
    second: int
    p_value: float
    is_gap: bool


@dataclass(frozen=True)
class Verdict:
    """What the data say about subtypes.

    Attributes
    ----------
    p_value
        Of the held-out gap test, which does not use the labels.
    gaussian_statistic, gaussian_p_value
        SigClust's cluster index and its p-value. They only test "one Gaussian".
    batch_association, batch_p_value
        Bias-corrected Cramér's V of subtype and batch, and the chi-square test's p-value.
        Missing without two batches and two subtypes.
    """

    verdict: Literal["subtypes", "no_evidence", "follows_batch"]
    p_value: float
    borders: list[Border]
    gaussian_statistic: float
    gaussian_p_value: float
    batch_association: float
    batch_p_value: float


def judge(
    scores: Floats, labels: Ints, batch: Ints | None, seed: int, *, values: Floats
) -> Verdict:
    """Test for a gap in the data, and for one between each pair of subtypes.

    Parameters
    ----------
    scores
        Principal scores, largest first.
    batch
        Each patient's batch, from 0. None if there is one, or if batch coincides with the guide.
    values
        The matrix that gave the scores. Its ties show which gaps are only those of a discrete
        feature, such as sex.
    """
    return judge_against(scores, labels, {"batch": batch}, seed, values=values)[1]


def judge_against(
    scores: Floats, labels: Ints, factors: Mapping[str, Ints | None], seed: int, *, values: Floats
) -> tuple[str | None, Verdict]:
    """As `judge`, for whichever of several technical factors the labels follow most."""
    chosen = subsample(len(scores), _MAX_PATIENTS, seed)
    leading = scores[chosen, : max(_COMPONENTS, int(labels.max()))].astype(np.float64)
    statistic, gaussian_p = gaussian_null_test(scores, seed)
    steps = feature_steps(values, scores[:, : leading.shape[1]])
    p_value = gap_p_value(leading, steps, seed)
    has_gap = p_value < ALPHA
    borders = [
        Border(first, second, p, has_gap and p < ALPHA)
        for (first, second), p in border_p_values(leading, steps, labels[chosen], seed).items()
    ]
    gaps = [border for border in borders if border.is_gap]

    def follows(batch: Ints | None) -> tuple[bool, float, float]:
        association, batch_p = cramers_v(labels, batch)
        if batch is None or (
            gaps and all(_crosses(g, leading, labels[chosen], batch[chosen]) for g in gaps)
        ):
            return False, association, batch_p
        is_strong = association >= STRONG_ASSOCIATION and batch_p < ALPHA
        is_cause = is_strong or (has_gap and _batch_makes_gap(leading, steps, batch[chosen], seed))
        return is_cause, association, batch_p

    found = {name: follows(batch) for name, batch in factors.items()}
    name = max(found, key=lambda own: (found[own][0], np.nan_to_num(found[own][1])), default=None)
    is_cause, association, batch_p = follows(None) if name is None else found[name]
    return name, Verdict(
        "follows_batch" if is_cause else "subtypes" if has_gap else "no_evidence",
        p_value,
        borders,
        statistic,
        gaussian_p,
        association,
        batch_p,
    )


def lies_within(places: Floats, side: Bools, batch: Ints) -> bool:
    """Whether a gap parts patients of the same batch, so that batch cannot have made it.

    A batch's effect moves all of its patients. So enough of them must lie on their batch's rarer
    side, and as deep in it as its other patients, which the tail of a shifted batch does not.
    """
    places, side, batch = (own[batch != NO_LABEL] for own in (places, side, batch))
    shares = np.bincount(batch, side) / np.maximum(np.bincount(batch), 1)
    crosses = side != (shares > 0.5)[batch]
    if crosses.sum() < max(_LEAST_CROSSING, _CROSSING_SHARE * len(side)):
        return False
    low, high = places[~side].mean(), places[side].mean()
    depths = np.where(side, places - low, high - places) / (high - low)
    return bool(np.median(depths[crosses]) >= _DEEP)


def _crosses(border: Border, scores: Floats, labels: Ints, batch: Ints) -> bool:
    first, second = labels == border.first, labels == border.second
    line, both = scores[second].mean(axis=0) - scores[first].mean(axis=0), first | second
    return lies_within(scores[both] @ line, second[both], batch[both])


def _batch_makes_gap(scores: Floats, steps: Floats, batch: Ints, seed: int) -> bool:
    """Whether batch drives a leading component, and no gap is left once batches are centred."""
    batch = np.unique(batch, return_inverse=True)[1]
    residuals = scores - centres(scores, batch)[batch]
    freedom = (len(batch) - 1) / max(1, len(batch) - 1 - batch.max())
    is_driven = freedom * residuals.var(axis=0) < (1 - _BATCH_SHARE) * scores.var(axis=0)
    if not is_driven.any():
        return False
    axes = np.linalg.svd(residuals, full_matrices=False)[2].T
    return gap_p_value(residuals @ axes, steps @ axes, seed) >= ALPHA


def cramers_v(labels: Ints, batch: Ints | None) -> tuple[float, float]:
    """Cramér's V with Bergsma's (2013) correction, without which many small batches inflate it."""
    if batch is None or np.all(batch == NO_LABEL):
        return float("nan"), float("nan")
    table = cross_table(labels, batch)
    table = table[np.ix_(table.any(axis=1), table.any(axis=0))]
    n, (rows, columns) = table.sum(), np.subtract(table.shape, 1)
    if min(rows, columns) < 1 or n <= max(table.shape):
        return float("nan"), float("nan")
    chi_square, p_value = chi2_contingency(table, correction=False)[:2]
    excess = max(0.0, chi_square / n - rows * columns / (n - 1))
    most = min(rows - rows**2 / (n - 1), columns - columns**2 / (n - 1))
    return min(1.0, float(np.sqrt(excess / most))), float(p_value)
