"""What values show of who is who: copies of a sample, and whether two cohorts' ids agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.audit.people.person import form
from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.genes import match_features
from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.checks.copies import MIN_DISTINCT, find_copies
from subtype_assets.methods.checks.measured import Measured, unit_rows
from subtype_assets.store.objects import Objects

_FEWEST, _MOST = 8, 300  # patients whose ids both cohorts have
_SAME, _CHANCE, _MOST_BY_CHANCE = 0.8, 0.3, 10  # of those, how many are nearest their namesake
_TRAITS = (("sex", "gender"), ("age", "age_at_diagnosis"))
_AGREES, _DISAGREES = 0.7, 0.4


@dataclass(frozen=True)
class ViewValues:
    """`patients` says whose each row of `values` is."""

    patients: pd.Series
    values: Floats
    features: pd.DataFrame

    @classmethod
    def of(cls, samples: pd.DataFrame, matrix: Any, features: pd.DataFrame) -> "ViewValues":
        owners = samples.set_index("sample")["patient"]
        return cls(matrix.rows["sample"].map(owners).fillna(""), matrix.values, features)

    def profiles(self) -> Iterator[tuple[str, str]]:
        """Each sample's patient and a hash of its values, if two people could not share those."""
        for patient, row in zip(self.patients, self.values, strict=True):
            values = np.add(row[~np.isnan(row)], 0, dtype=np.float32)
            if len(np.unique(values[:1000])) >= MIN_DISTINCT:
                yield patient, sha256(values.data).hexdigest()


@dataclass(frozen=True)
class CohortValues:
    views: list[ViewValues]
    clinical: pd.DataFrame | None

    @classmethod
    def stored(cls, objects: Objects, tables: dict[str, Any]) -> "CohortValues":
        """From `describing_tables`. A table that is lost shows nothing."""
        lost, clinical = objects.checksums.lost, tables["clinical"]
        views = [
            ViewValues.of(
                objects.frame(tables["samples"]), objects.matrix(values), objects.frame(named)
            )
            for values, named in tables["views"]
            if lost.isdisjoint([tables["samples"], values, named])
        ]
        return cls(views, objects.frame(clinical) if clinical and clinical not in lost else None)


def copies_of(patients: frozenset[str], own: CohortValues, other: CohortValues) -> set[str]:
    """The patients of `other`, which may be `own`, who have a copy of these patients' samples."""
    found: set[str] = set()
    for one, two, columns in _comparable(own, other):
        if not (is_own := one.patients.isin(patients).to_numpy(bool)).any():
            continue
        pair = [one] if one is two else [one, two]
        measured = [Measured(v.values, _scale(v), None, c) for v, c in zip(pair, columns)]  # noqa: B905
        sets = find_copies(measured).sets
        theirs, wanted = sets[len(sets) - len(two.values) :], sets[: len(is_own)][is_own]
        found.update(two.patients[np.isin(theirs, wanted[wanted >= 0])])
    return found - {""}


def are_same_people(one: CohortValues, other: CohortValues) -> bool | None:
    """Whether an id means the same person in both cohorts; None if the values do not tell.

    They are the same if nearly every patient's nearest sample in the other cohort is their
    namesake's. They differ if that happens only by chance, or if sex and age disagree.
    """
    verdicts = [_by_samples(*pair) for pair in _comparable(one, other)]
    if any(verdicts):
        return True
    scores = list(_agreements(one.clinical, other.clinical))
    if scores and max(scores) < _DISAGREES:
        return False
    is_unlike = bool(verdicts) and None not in verdicts
    return False if is_unlike and not (scores and max(scores) > _AGREES) else None


def _scale(view: ViewValues) -> str:
    return view.features["scale"].iloc[0]


def _comparable(
    one: CohortValues, other: CohortValues
) -> Iterator[tuple[ViewValues, ViewValues, Any]]:
    """Pairs of views, whatever their names, with the columns of the features that they share."""
    for first in one.views:
        for second in [first] if one is other else other.views:
            matches = match_features(first.features, second.features)
            if np.count_nonzero(matches >= 0) >= MIN_DISTINCT:
                yield first, second, (np.flatnonzero(matches >= 0), matches[matches >= 0])


def _namesakes(one: pd.Series, other: pd.Series) -> list[np.ndarray]:
    """The row, in each, of every id that both have."""
    rows = [
        {form(patient): at for at, patient in enumerate(ids) if patient} for ids in (one, other)
    ]
    shared = sorted(rows[0].keys() & rows[1].keys())
    return [np.array([own[patient] for patient in shared[:_MOST]], int) for own in rows]


def _by_samples(one: ViewValues, other: ViewValues, columns: Any) -> bool | None:
    rows = _namesakes(one.patients, other.patients)
    if (count := len(rows[0])) < _FEWEST:
        return None
    points = []
    for view, own, shared in zip((one, other), rows, columns, strict=True):
        values = pd.DataFrame(Measured(view.values, _scale(view), own, shared).logged(slice(None)))
        spreads = values.std().where(values.max() > values.min())  # or else rounding would decide
        points.append(unit_rows(((values - values.mean()) / spreads).to_numpy())[0])
    hits = np.count_nonzero((points[0] @ points[1].T).argmax(axis=1) == np.arange(count))
    if hits >= _SAME * count:
        return True
    return False if hits <= min(_CHANCE * count, _MOST_BY_CHANCE) else None


def _agreements(one: pd.DataFrame | None, other: pd.DataFrame | None) -> Iterator[float]:
    """Namesakes' correlation in each trait, however its levels are coded."""
    if one is None or other is None:
        return
    rows = _namesakes(one["patient"], other["patient"])
    for names in _TRAITS:
        pair = {
            side: table[column].iloc[own].to_numpy()
            for side, (table, own) in enumerate(zip((one, other), rows, strict=True))
            if (column := find_column(table.columns, *names))
        }
        both = pd.DataFrame(pair).dropna()
        both = both.apply(lambda c: c if c.dtype.kind == "f" else c.eq(c.mode().get(0)) * 1.0)
        if len(pair) == 2 and len(both) >= _FEWEST and both.nunique().min() > 1:
            yield abs(both[0].corr(both[1]))
