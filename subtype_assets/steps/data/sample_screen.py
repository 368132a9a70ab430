"""What the discovery cohorts' values alone say of their samples. It reads no clinical data."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.ingest.genes import match_features
from subtype_assets.methods.checks.copies import find_copies
from subtype_assets.methods.checks.measured import Measured
from subtype_assets.methods.checks.quality import can_check, find_faults
from subtype_assets.methods.checks.sex import GENES, expressed_sex
from subtype_assets.steps import tables
from subtype_assets.steps.removed import withdrawn_from
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, FLAG, ID, NUMBER, TEXT, Table, one_of

FAILURES = {
    "empty": "failed check: constant or nearly empty",
    "depth": "failed check: very few reads",
    "scale": "failed check: on another scale",
    "noise": "failed check: no signal",
}
COPY = "copy of another patient's sample"

_SAMPLE = {"view": TEXT, "cohort": TEXT, "sample": ID}
SUSPECTS = Table(
    "suspect_samples",
    "A sample that does not pass a check in one view. Copies of each other share a `copy_set`.",
    _SAMPLE | {"check": TEXT, "value": NUMBER, "is_failed": FLAG, "copy_set": COUNT.optional},
    is_view=False,
)
EXPRESSED_SEX = Table(
    "expressed_sex",
    "A sample whose expression shows its sex.",
    _SAMPLE | {"sex": one_of("female", "male"), "value": NUMBER},
    is_view=False,
)


def build(inputs: Inputs, withdrawn: dict[str, Any]) -> Result:
    suspects: list[dict[str, Any]] = []
    sexes: list[dict[str, Any]] = []
    unchecked = set()
    sound: dict[str, dict[str, pd.Series]] = {}
    for view, cohort in (alias.split("/") for alias in inputs.under("view")):
        alias, place = f"view/{view}/{cohort}", {"view": view, "cohort": cohort}
        samples = inputs.frame(f"samples/{cohort}", tables.SAMPLES)
        gone = samples["sample"][withdrawn_from(inputs, cohort, withdrawn[cohort]).covers(samples)]
        ids = inputs.frame(alias, tables.COHORT_VALUES)["sample"]
        ids = ids[~ids.isin(gone)]
        [measured] = measure(inputs, {alias: ids})
        faults = find_faults(measured)
        unchecked |= set() if can_check(measured) else {view}
        suspects += [vars(fault) | place | {"sample": ids.iloc[fault.sample]} for fault in faults]
        ids = ids.drop(ids.index[[fault.sample for fault in faults if fault.is_failed]])
        sound.setdefault(view, {})[cohort] = ids
        sexes += [place | row for row in _sexes(inputs, alias, ids)]
    for view, cohorts in sound.items():
        found = copies_among(inputs, {f"view/{view}/{c}": ids for c, ids in cohorts.items()})
        found = found.assign(
            view=view,
            cohort=found["alias"].str.removeprefix(f"view/{view}/"),
            check="duplicate",
            is_failed=False,
            copy_set=found["copy_set"] + len(suspects),
        )
        suspects += found.to_dict("records")
    return Result(
        {SUSPECTS: pd.DataFrame(suspects, columns=list(SUSPECTS.columns)), EXPRESSED_SEX: sexes},
        {"suspects": len(suspects), "not_checked_for_failure": sorted(unchecked)},
    )


def copies_among(inputs: Inputs, samples: dict[str, pd.Series]) -> pd.DataFrame:
    """Those of the samples that have a copy: alias, sample, copy_set and value.

    `samples` is as for `measure`.
    """
    copies = find_copies(measure(inputs, samples))
    rows = pd.DataFrame(
        {
            "alias": np.repeat(list(samples), [len(ids) for ids in samples.values()]),
            "sample": np.concatenate(list(samples.values())),
            "copy_set": copies.sets,
            "value": copies.distances,
        }
    )
    return rows[copies.sets >= 0]


def measure(inputs: Inputs, samples: dict[str, pd.Series]) -> list[Measured]:
    """Some cohorts' views, in the features that they share.

    `samples` holds ids by the name of each input, indexed by their rows in its matrix.
    """
    features = [inputs.frame(alias, tables.COHORT_FEATURES) for alias in samples]
    matches = [match_features(features[0], offered) for offered in features[1:]]
    columns = np.array([np.arange(len(features[0])), *matches])
    columns = columns[:, (columns >= 0).all(axis=0)]
    return [
        Measured(
            inputs.matrix(alias, tables.COHORT_VALUES).values,
            table["scale"][0],
            ids.index.to_numpy(),
            own,
        )
        for (alias, ids), table, own in zip(samples.items(), features, columns, strict=True)
    ]


def _sexes(inputs: Inputs, alias: str, ids: pd.Series) -> list[dict[str, Any]]:
    features = inputs.frame(alias, tables.COHORT_FEATURES)
    scale = features["scale"][0]
    names = features[["symbol", "ensembl", "entrez"]]
    is_xist, is_y = (names.isin(np.ravel(g)).any(axis=1) for g in (GENES[:1], GENES[1:]))
    columns = np.flatnonzero(is_xist | is_y)
    if scale not in ("counts", "tpm", "log2") or not len(columns) or not len(ids):
        return []
    values = inputs.matrix(alias, tables.COHORT_VALUES).values
    levels = Measured(values, scale, ids.index.to_numpy(), columns).logged(slice(None))
    is_xist = is_xist.to_numpy()[columns]
    found = zip(ids, *expressed_sex(levels[:, is_xist], levels[:, ~is_xist]), strict=True)
    return [{"sample": sample, "sex": sex, "value": value} for sample, sex, value in found if sex]
