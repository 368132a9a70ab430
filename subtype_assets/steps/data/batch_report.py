"""How much of each view's variance batch and other known factors hold, before and after."""

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.prepare.pvca import pvca
from subtype_assets.methods.space import subsample
from subtype_assets.methods.views import View
from subtype_assets.steps import tables
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import (
    aligned,
    load_columns,
    load_patients,
    load_preparation,
    load_prepared,
)
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, NUMBER, SHARE, TEXT, Table, one_of

_STAGE = one_of("before", "after")

BATCH_REPORT = Table(
    "batch_report",
    "The share of a view's leading variance that a factor holds, by PVCA. Without a correction "
    "there is only the stage `before`.",
    {"view": TEXT, "stage": _STAGE, "factor": TEXT, "variance_share": SHARE.optional},
)
BATCH_COMPONENTS = Table(
    "batch_components",
    "A patient's first two principal scores in a view, before or after correction.",
    {"view": TEXT, "stage": _STAGE}
    | tables.PATIENT
    | {"batch": TEXT, "pc1": NUMBER, "pc2": NUMBER},
)
BATCH_BY_GUIDE = Table(
    "batch_by_guide",
    "How many patients of a batch, in one cohort, have one level of the guide.",
    {"batch": TEXT, "cohort": TEXT, "level": TEXT.optional, "patients": COUNT},
)

_MOST_PATIENTS = 2000


def build(inputs: Inputs, seed: int) -> Result:
    patients, views = load_prepared(inputs)
    origin = aligned(patients, load_patients(inputs)).assign(cohort=patients["cohort"])
    guide = load_columns(inputs, "guide", patients)
    factors, as_cohort = _factors(origin, guide, load_columns(inputs, "batch_factors", patients))
    shares, components, confounded = [], [], set()
    for prepared in views:
        rows = np.flatnonzero(prepared.present)
        drawn = subsample(len(rows), _MOST_PATIENTS, seed)
        for stage, view in _stages(inputs, prepared).items():
            sample = view if len(drawn) == len(rows) else View(view.name, view.values[drawn])
            labels = {name: codes_of(factors[name])[0][rows[drawn]] for name in factors}
            result = pvca(sample, labels, seed)
            shares += [(view.name, stage, *share) for share in result.shares.items()]
            confounded |= {" and ".join(names) for names in result.confounded}
            scores = np.pad(sample.leading_scores(2), ((0, 0), (0, 1)))
            components.append(
                patients.assign(view=view.name, stage=stage, batch=origin["batch"])
                .iloc[rows[drawn]]
                .assign(pc1=scores[:, 0], pc2=scores[:, 1])
            )
    crossed = origin.assign(level=guide.iloc[:, 0] if guide.shape[1] else None)
    counts = crossed.groupby(["batch", "cohort", "level"], dropna=False).size()
    return Result(
        {
            BATCH_REPORT: pd.DataFrame(shares, columns=list(BATCH_REPORT.columns)),
            BATCH_COMPONENTS: pd.concat(components),
            BATCH_BY_GUIDE: counts.reset_index(name="patients"),
        },
        {
            "batches": origin["batch"].nunique(),
            "confounded": sorted(confounded),
            "same_as_cohort": as_cohort,
        },
    )


def _factors(
    origin: pd.DataFrame, guide: pd.DataFrame, others: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """Batch, the guide, `batch_factors` and cohort; or, for cohort, the factors that equal it."""
    for name, values in others.items():
        sizes = values.value_counts()
        if len(sizes) > values.count() / 2:
            raise InputError(
                f'The batch factor "{name}" has {len(sizes)} values among {values.count()} '
                f"patients, with batch sizes from {sizes.min()} to {sizes.max()}. It looks like a "
                "measurement or an id: name a grouping instead."
            )
    factors = {"batch": origin["batch"], **guide, **others}
    cohorts = pd.factorize(origin["cohort"])[0]
    same = [name for name in factors if np.array_equal(cohorts, pd.factorize(factors[name])[0])]
    if not same and cohorts.any():
        factors["cohort"] = origin["cohort"]
    return pd.DataFrame(factors), same if cohorts.any() else []


def _stages(inputs: Inputs, prepared: View) -> dict[str, View]:
    alias = f"harmonised/{prepared.name}"
    if not inputs.has(alias, tables.UNCORRECTED):
        return {"before": prepared}
    uncorrected = inputs.matrix(alias, tables.UNCORRECTED).values
    before = load_preparation(inputs, prepared.name).transform(uncorrected)
    return {"before": View(prepared.name, before), "after": prepared}
