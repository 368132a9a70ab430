"""Samples of a validation cohort that are discovery's own, delivered under another name."""

import numpy as np

from subtype_assets.methods.arrays import Floats
from subtype_assets.steps import tables
from subtype_assets.store.step import Inputs

_MOST_FEATURES = 1000
_MIN_DISTINCT = 20  # values in a sample; two people may well give the same answers on a form


def copied_samples(inputs: Inputs, cohort: str) -> set[str]:
    """From the inputs named view/VIEW/COHORT and, for discovery's, discovery/VIEW/COHORT."""
    used, copies = inputs.frame("patients", tables.SAMPLES_USED), set()
    used = used[used["role"] != "other_arm"]
    for alias in inputs.under("discovery"):
        view, source = alias.split("/")
        if inputs.has(own := f"view/{view}/{cohort}"):
            samples = used.loc[(used["view"] == view) & (used["cohort"] == source), "sample"]
            copies |= _copies(inputs, own, f"discovery/{alias}", set(samples))
    return copies


def _copies(inputs: Inputs, own: str, theirs: str, used: set[str]) -> set[str]:
    if inputs.hash(own, tables.COHORT_VALUES) == inputs.hash(theirs, tables.COHORT_VALUES):
        return used
    names = (inputs.frame(a, tables.COHORT_FEATURES)["feature"] for a in (own, theirs))
    shared, here, there = np.intersect1d(*(n.to_numpy(np.str_) for n in names), return_indices=True)
    step = 1 + len(shared) // _MOST_FEATURES
    rows, values = inputs.matrix(theirs, tables.COHORT_VALUES)
    known = set(map(_as_bytes, values[:, there[::step]][rows["sample"].isin(used)]))
    rows, values = inputs.matrix(own, tables.COHORT_VALUES)
    return {
        sample
        for sample, row in zip(rows["sample"], values[:, here[::step]], strict=True)
        if _as_bytes(row) in known and len(np.unique(row)) >= _MIN_DISTINCT
    }


def _as_bytes(row: Floats) -> bytes:
    return row.astype(np.float32).tobytes()
