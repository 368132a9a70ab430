"""Who in a validation cohort is assigned, and why every other sample is left out.

This is the only step before the calls that reads clinical data, and it passes on just the guide.
"""

import json
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import pick
from subtype_assets.steps.data.conditions import holds
from subtype_assets.steps.data.samples import choose_in_view, describe_samples
from subtype_assets.steps.data.within import OUTSIDE, is_outside
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import KEY
from subtype_assets.steps.transfer.copies import copied_samples
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import ID, TEXT, Table, one_of

VALIDATION_SAMPLES = Table(
    "validation_samples",
    "The sample that stands for a patient of a validation cohort in one view.",
    tables.PATIENT
    | {"role": one_of("validation", "reference"), "view": TEXT, "sample": ID}
    | {"id_space": TEXT, "batch": TEXT, "guide": TEXT.optional},
    key=(*KEY, "role", "view"),
)

SHARED = "the patient was used in discovery"
COPIED = "the patient has the same values as one in discovery"
NOT_INDEPENDENT = (SHARED, COPIED)


def build(
    inputs: Inputs,
    cohort: str,
    origin: dict[str, Any],
    reference: list[str],
    guide: str | None,
    complete_cases: bool,
) -> Result:
    samples = describe_samples(inputs, cohort, origin)
    is_reference, problem = _references(inputs, samples, reference)
    earlier = inputs.frame("patients", tables.PATIENTS)
    seen = pd.MultiIndex.from_frame(
        earlier.loc[earlier["role"] != "other_arm", ["id_space", "patient"]]
    )
    is_shared = pd.MultiIndex.from_frame(samples[["_id_space", "patient"]]).isin(seen)
    copied = samples.loc[samples["sample"].isin(copied_samples(inputs, cohort)), "patient"]
    bars = {SHARED: is_shared, COPIED: samples["patient"].isin(copied)}
    for reason, applies in (bars | {OUTSIDE: is_outside(inputs, samples)}).items():
        is_open = samples["_barred"].isna() & ~is_reference
        samples["_barred"] = samples["_barred"].mask(is_open & applies, reason)
    levels = pick(samples, [guide] if guide else [])
    described = samples[[*KEY, "sample"]].assign(
        role=is_reference.map({True: "reference", False: "validation"}),
        id_space=samples["_id_space"],
        batch=samples["_batch"],
        guide=as_levels(levels.iloc[:, 0]) if levels.shape[1] else None,
    )
    fates = [described.iloc[:0].assign(view="", reason="")]
    for alias in inputs.under("view"):
        for role, rows in samples.groupby(described["role"]):
            why = choose_in_view(inputs, f"view/{alias}", rows, complete_cases, role == "reference")
            fates.append(described.loc[why.index].assign(view=alias.split("/")[0], reason=why))
    fate = pd.concat(fates, ignore_index=True)
    used = fate[fate["reason"].isna()].sort_values([*KEY, "role", "view"])
    assigned = used[used["role"] == "validation"]

    reasons = fate["reason"].fillna("used as a reference").groupby(fate["sample"]).first()
    left_out = described[~described["sample"].isin(assigned["sample"])]
    exclusions = left_out.assign(
        reason=left_out["sample"].map(reasons).fillna("in none of the model's views")
    )
    summary = {
        "patients": assigned["patient"].nunique(),
        "references": used.loc[used["role"] == "reference", "patient"].nunique(),
        "shared_with_discovery": exclusions.loc[
            exclusions["reason"].isin(NOT_INDEPENDENT), "patient"
        ].nunique(),
        "samples_left_out": len(exclusions),
        "reference_problem": problem,
    }
    return Result({VALIDATION_SAMPLES: used, tables.EXCLUSIONS: exclusions}, summary)


def build_as_released(inputs: Inputs, cohort: str, origin: dict[str, Any]) -> Result:
    """With the settings that the released study had."""
    settings = json.loads(inputs.frame("released", tables.DEFINITION)["json"][0])
    complete_cases = settings["questionnaire"]["complete_cases"]
    return build(inputs, cohort, origin, settings["reference"], settings["guide"], complete_cases)


def as_levels(values: pd.Series) -> list[str | None]:
    """A grouping as text, spelled the same whether its column holds numbers or not."""
    codes, levels = codes_of(values)
    return [levels[code] if code >= 0 else None for code in codes]


def _references(
    inputs: Inputs, samples: pd.DataFrame, conditions: list[str]
) -> tuple[pd.Series, str | None]:
    """Which samples are controls. A cohort that lacks the conditions' columns has none."""
    meets = pd.Series(bool(conditions), samples.index)
    try:
        for condition in conditions:
            meets &= holds(inputs, condition, samples, "reference").fillna(False).astype(bool)
    except InputError as error:
        return meets & False, str(error)
    return meets, None
