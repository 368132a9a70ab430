"""Which discovery patients a cohort from another platform should be compared with.

Values cannot be compared across platforms yet, but ranks within a sample can, coarsely: enough to
tell histologies apart, though not the subtypes within one.
"""

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, Texts
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.selection.coarseness import feature_steps
from subtype_assets.methods.selection.gaps import border_p_values
from subtype_assets.methods.selection.space import subsample
from subtype_assets.methods.selection.verdict import ALPHA
from subtype_assets.methods.transfer.base import Classifier
from subtype_assets.methods.transfer.cross_validation import cross_validate
from subtype_assets.methods.transfer.rules import PearsonCentroid
from subtype_assets.methods.views import View

_MAX_FEATURES = 2000
_MAX_PATIENTS = 2000
_GROUPED_PATIENTS = 1000
_MIN_KAPPA = 0.6
_MIN_VOTES = 0.75
_RARE_SHARE = 0.1


class UnclearGuide(InputError):
    """A level of a cohort's guide that is not discovery's, and that its patients do not explain."""

    def __init__(self, level: str, names: list[str]) -> None:
        super().__init__("The cohort spells its guide otherwise than discovery. Add a `recode`.")
        self.level, self.names = level, names

    def advice(self, column: str) -> str:
        """For the report, which may show a level."""
        return (
            f"Its {column} is spelled otherwise than discovery's, and its measurements do not show "
            f"what is meant. In the cohort's file, add `recode: {{{column}: {{{self.level}: "
            f"LEVEL}}}}`, where LEVEL is {' or '.join(self.names)}."
        )


def match_strata(
    values: Floats, discovery: Floats, guide: Texts | None, discovery_guide: Texts | None, seed: int
) -> tuple[Ints, Ints, dict[str, str]]:
    """A stratum (-1 for none) for each new and each discovery patient, and the levels matched.

    Neither matrix has a missing value. In a guide, empty text is a missing value.
    """
    features = np.argsort(-discovery.var(axis=0), kind="stable")[:_MAX_FEATURES]
    values, discovery = values[:, features], discovery[:, features]
    if discovery_guide is None or not np.any(discovery_guide != ""):
        strata = _distinct_groups(discovery, seed)
        return _or_one_stratum(_predict_by_ranks(values, discovery, strata, seed), strata)
    names = np.unique(discovery_guide[discovery_guide != ""])
    strata = np.where(discovery_guide == "", NO_LABEL, np.searchsorted(names, discovery_guide))
    predicted = _predict_by_ranks(values, discovery, strata, seed)
    if guide is None or not np.any(guide != ""):
        return _or_one_stratum(predicted, strata)
    matches = _match_levels(guide, names.tolist(), predicted)
    own = np.array([matches.get(level, NO_LABEL) for level in guide.tolist()])
    return own, strata, {level: str(names[code]) for level, code in matches.items()}


def _or_one_stratum(predicted: Ints, strata: Ints) -> tuple[Ints, Ints, dict[str, str]]:
    if np.all(predicted == NO_LABEL):
        return np.zeros_like(predicted), np.zeros_like(strata), {}
    return predicted, strata, {}


def _match_levels(guide: Texts, names: list[str], predicted: Ints) -> dict[str, int]:
    """By spelling, else by the vote of a level's patients. Rare unclear levels are left out."""
    spelled = {name.casefold(): code for code, name in enumerate(names)}
    matches, unclear = {}, {}
    for level in np.unique(guide[guide != ""]).tolist():
        votes = predicted[guide == level]
        counts = np.bincount(votes[votes != NO_LABEL], minlength=len(names))
        if level.casefold() in spelled:
            matches[level] = spelled[level.casefold()]
        elif len(names) == 1 and len(np.unique(guide[guide != ""])) == 1:
            matches[level] = 0
        elif counts.max() >= max(3, _MIN_VOTES * len(votes)):
            matches[level] = int(counts.argmax())
        else:
            unclear[level] = len(votes)
    if sum(unclear.values()) > _RARE_SHARE * np.count_nonzero(guide != ""):
        raise UnclearGuide(max(unclear, key=unclear.__getitem__), names)
    return matches


def _predict_by_ranks(values: Floats, discovery: Floats, strata: Ints, seed: int) -> Ints:
    """Each new patient's stratum; none if ranks cannot tell the strata apart even in discovery."""
    chosen = subsample(len(discovery), _MAX_PATIENTS, seed)
    ranks, strata = _ranks(discovery[chosen]), strata[chosen]
    is_usable = np.ptp(ranks, axis=0).any()
    if is_usable and cross_validate(ranks, strata, PearsonCentroid, seed).kappa >= _MIN_KAPPA:
        return Classifier.fit(ranks, strata, PearsonCentroid).predict(_ranks(values))[0]
    return np.full(len(values), NO_LABEL)


def _ranks(values: Floats) -> Floats:
    """Mid-ranks within each patient."""
    ranks = np.empty(values.shape, dtype=np.float32)
    for row, into in zip(values, ranks, strict=True):
        _, levels, counts = np.unique(row, return_inverse=True, return_counts=True)
        into[:] = (np.cumsum(counts) - counts / 2)[levels]
    return ranks


def _distinct_groups(discovery: Floats, seed: int) -> Ints:
    """The most groups that gaps separate, in a sample of discovery; the rest get no group.

    They are k-means clusters, merged wherever no gap lies between two.
    """
    chosen = subsample(len(discovery), _GROUPED_PATIENTS, seed)
    scores = View("shared", discovery[chosen]).scores[:, :8]
    steps = feature_steps(discovery[chosen], scores)
    best = np.zeros(len(chosen), dtype=np.int64)
    for k in range(2, min(7, len(chosen) // 5)):
        labels, merged = kmeans(scores, k, seed, 10), np.arange(k)
        for (a, b), p_value in border_p_values(scores, steps, labels, seed).items():
            if p_value >= ALPHA:
                merged[merged == merged[b]] = merged[a]
        if len(np.unique(merged[labels])) > best.max() + 1:
            best = np.unique(merged[labels], return_inverse=True)[1]
    groups = np.full(len(discovery), NO_LABEL)
    groups[chosen] = best
    return groups
