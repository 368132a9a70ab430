"""Which of discovery's levels of the guide each patient from another platform has.

Values cannot be compared across platforms yet, but ranks within a sample can, coarsely: enough to
tell histologies apart, though not the subtypes within one.
"""

import numpy as np
from scipy.stats import rankdata

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, Texts
from subtype_assets.methods.space import subsample
from subtype_assets.methods.transfer.base import Classifier
from subtype_assets.methods.transfer.cross_validation import cross_validate
from subtype_assets.methods.transfer.rules import PearsonCentroid

_MAX_PATIENTS = 2000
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

    Neither matrix has a missing value. In a guide, empty text is a missing value. Unless both have
    the guide, there is one stratum.
    """
    if guide is None or discovery_guide is None or not (any(guide) and any(discovery_guide)):
        return np.zeros(len(values), np.int64), np.zeros(len(discovery), np.int64), {}
    names = np.unique(discovery_guide[discovery_guide != ""])
    strata = np.where(discovery_guide == "", NO_LABEL, np.searchsorted(names, discovery_guide))
    predicted = _predict_by_ranks(values, discovery, strata, seed)
    matches = _match_levels(guide, names.tolist(), predicted)
    own = np.array([matches.get(level, NO_LABEL) for level in guide.tolist()])
    return own, strata, {level: str(names[code]) for level, code in matches.items()}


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
    return np.array([rankdata(row) for row in values], dtype=np.float32).reshape(values.shape)
