"""What differs between two versions of a cohort."""

import numpy as np
import pandas as pd

from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Artefact, Manifest

COLUMNS = ["part", "change", "id", "item", "before", "after"]

# Each table's rows are told apart by an id and perhaps by further columns.
_KEYS = {
    "samples": ["sample"],
    "clinical": ["patient"],
    "endpoints": ["patient", "endpoint"],
    "responses": ["patient", "endpoint"],
    "mutations": ["sample", "gene", "classification"],
    "sequenced": ["sample"],
    "qol_scores": ["patient", "visit", "scale"],
    "cohort_features": ["feature"],
}


def compare_cohorts(before: Manifest, after: Manifest, objects: Objects) -> pd.DataFrame:
    """A row for each patient, sample, feature or record that came or left, and each changed value.

    In a view's matrix, the changed cells are counted for each sample.
    """
    old, new = ({key.split("/", 2)[2]: a for key, a in m.own.items()} for m in (before, after))
    was, now = (
        _frame(parts["samples"], "samples", objects)[["patient"]].drop_duplicates()
        for parts in (old, new)
    )
    rows = _compare_tables("patients", was, now, ["patient"])
    for part in sorted((old.keys() | new.keys()) - {"version"}):
        if part not in old or part not in new:
            rows.append((part, "came" if part in new else "left", None, "whole part", None, None))
        elif old[part].content != new[part].content:
            for name in (name for name in _KEYS if name in new[part].tables | old[part].tables):
                was, now = (_frame(made, name, objects) for made in (old[part], new[part]))
                label = {"cohort_features": f"{part} features", "sequenced": name}.get(name, part)
                rows += _compare_tables(label, was, now, _KEYS[name])
            if "cohort_values" in new[part].tables:
                rows += _compare_matrices(part, old[part], new[part], objects)
    return pd.DataFrame(rows, columns=COLUMNS)


def _frame(made: Artefact, name: str, objects: Objects) -> pd.DataFrame:
    if name not in made.tables:
        return pd.DataFrame(columns=_KEYS[name])
    return objects.frame(made.tables[name].hash).drop(columns="position", errors="ignore")


def _by_key(frame: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Indexed by tuples, whatever the length of the key."""
    rows = frame.drop_duplicates(key)
    return rows.set_axis(pd.MultiIndex.from_frame(rows[key].fillna("")))


def _compare_tables(part: str, old: pd.DataFrame, new: pd.DataFrame, key: list[str]) -> list[tuple]:
    old, new = (_by_key(frame, key) for frame in (old, new))
    rows: list[tuple] = []
    for change, has, lacks in (("came", new, old), ("left", old, new)):
        for first, *rest in has.index[~has.index.isin(lacks.index)]:
            rows.append((part, change, first, " ".join(map(str, rest)) or None, None, None))
        columns = has.columns.difference(lacks.columns)
        rows += [(part, change, None, f"column {name}", None, None) for name in columns]
    shared = old.index[old.index.isin(new.index)]
    for name in old.columns.intersection(new.columns).drop(key):
        was, now = (frame[name].reindex(shared).to_numpy(object) for frame in (old, new))
        differs = (was != now) & (pd.notna(was) | pd.notna(now))
        for (first, *rest), a, b in zip(shared[differs], was[differs], now[differs], strict=True):
            rows.append((part, "changed", first, " ".join([*map(str, rest), name]), a, b))
    return rows


def _compare_matrices(part: str, old: Artefact, new: Artefact, objects: Objects) -> list[tuple]:
    (old_rows, was), (new_rows, now) = (
        objects.matrix(made.tables["cohort_values"].hash) for made in (old, new)
    )
    rows = _compare_tables(part, old_rows[["sample"]], new_rows[["sample"]], ["sample"])
    features = [_frame(made, "cohort_features", objects)["feature"] for made in (old, new)]
    _, old_at, new_at = np.intersect1d(*features, return_indices=True)
    samples = np.intersect1d(old_rows["sample"], new_rows["sample"], return_indices=True)
    for sample, i, j in zip(*samples, strict=True):
        a, b = was[i, old_at], now[j, new_at]
        if count := np.count_nonzero((a != b) & ~(np.isnan(a) & np.isnan(b))):
            rows.append((part, "changed", sample, "values", None, f"{count} differ"))
    return rows
