"""Splits that are no biology: those that follow sex, a technical column or one feature."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints, one_hot
from subtype_assets.methods.selection.verdict import lies_within
from subtype_assets.methods.tree.lines import Line
from subtype_assets.methods.tree.measurements import Measurements

# Cohorts may well differ in their mix of subtypes. A plate that nearly matches a split is suspect.
_POPULATIONS = ("batch/levels", "source cohort/levels")
_EXPLAINED = 0.6
_FEW_LEVELS = 6
# Plates share reagents and days, so several may shift alike. Hospitals have no such cause to.
_FEW_SITES = 2
_SITE = re.compile("site|cent(re|er)|hospital|clinic|tss", re.IGNORECASE)
_LEAST_LEVEL = 3
_MAX_LEVELS = 200
_ONE_FEATURE = 0.4  # under a half, so that two indicators of one category count as one


@dataclass(frozen=True)
class Cause:
    """What a split follows: a factor by its name, or a view's name and one of its columns.

    `rest` holds the views without it. It is None for a factor that goes with the split but cannot
    have made it: many plates of two tissues, or a depth that differs between them.
    """

    name: str
    feature: int | None
    rest: list[Measurements] | None


def find_cause(
    line: Line, patients: Ints, views: Sequence[Measurements], factors: Mapping[str, Ints | Floats]
) -> Cause | None:
    """`factors` hold whole numbers for levels (-1 if missing), or else amounts (NaN if missing)."""
    causes = []
    for name, values in factors.items():
        own = values[patients]
        clear = line.places[line.is_clear], line.side[line.is_clear]
        if name in _POPULATIONS and lies_within(*clear, own[line.is_clear].astype(np.int64)):
            continue
        terms = _terms(own)
        if (share := _explained(line.places[line.is_clear], terms[line.is_clear])) >= _EXPLAINED:
            if own.dtype.kind == "f":
                is_kept = _overlaps(*clear, terms[line.is_clear, 0], share)
            else:
                few = _FEW_SITES if _SITE.search(name) else _FEW_LEVELS
                is_kept = _fewest_levels(own, line.side) > few
            causes.append((is_kept, -share, name, terms))
    if not causes:
        return _one_feature(line, patients, views)
    is_kept, _, name, terms = min(causes, key=lambda cause: cause[:3])
    rest = None if is_kept else [view.without_effect(patients, terms) for view in views]
    return Cause(name, None, rest)


def _terms(values: Ints | Floats) -> Floats:
    """An indicator for each level that is not tiny; or an amount and its rank."""
    if values.dtype.kind != "f":
        sizes = np.bincount(values[values != NO_LABEL], minlength=1)
        levels = np.argsort(-sizes, kind="stable")[:_MAX_LEVELS]
        return (values[:, None] == levels[sizes[levels] >= _LEAST_LEVEL]).astype(np.float64)
    is_known = np.isfinite(values)
    if not is_known.any():
        return one_hot(np.zeros(len(values), np.int64))
    filled = np.where(is_known, values, np.median(values[is_known]))
    terms = np.column_stack([filled, rankdata(filled)])
    return terms / np.maximum(terms.std(axis=0), 1e-30)


def _explained(places: Floats, terms: Floats) -> float:
    """R squared, adjusted for the number of terms."""
    if not terms.shape[1]:
        return 0.0
    places, terms = places - places.mean(), terms - terms.mean(axis=0)
    effects, _, rank, _ = np.linalg.lstsq(terms.T @ terms, terms.T @ places, rcond=1e-9)
    freedom = len(places) - 1 - rank
    left = np.sum((places - terms @ effects) ** 2) / max(places @ places, 1e-300)
    return float(1 - left * (len(places) - 1) / freedom) if freedom > rank else 0.0


def _overlaps(places: Floats, side: Bools, amounts: Floats, explained: float) -> bool:
    """Whether the sides part far better than the amounts would part them, by a slope or a step."""
    is_sharper = _explained(places, side[:, None] * 1.0) > explained + 0.15
    return is_sharper and bool(abs(roc_auc_score(side, amounts) - 0.5) < 0.49)


def _fewest_levels(levels: Ints | Floats, side: Bools) -> int:
    """How many levels hold nine tenths of a side, for the side that needs fewer."""
    sizes = [np.sort(np.unique(levels[own], return_counts=True)[1])[::-1] for own in (side, ~side)]
    return min(int(np.searchsorted(own.cumsum(), 0.9 * own.sum())) + 1 for own in sizes)


def _one_feature(line: Line, patients: Ints, views: Sequence[Measurements]) -> Cause | None:
    """Among a few features, one measurement may well define a subtype; a yes or no does not."""
    space = line.space
    view = next((view for view in views if view.name == space.view), None)
    if view is None or (view.is_usable.sum() < 2 and len(views) == 1):
        return None
    side, scores = line.side[space.present], space.scores[space.present]
    shifts = (space.loadings @ ((side - side.mean()) @ scores / scores.var(axis=0))) ** 2
    if shifts.max() < _ONE_FEATURE * shifts.sum():
        return None
    feature = int(space.features[shifts.argmax()])
    levels = np.unique(view.values[view.rows[patients[space.present]], feature])
    if not view.is_panel and len(levels) > 2:
        return None
    rest = [other.without_feature(feature) if other is view else other for other in views]
    return Cause(view.name, feature, [other for other in rest if other.is_usable.any()])
