"""What became of one validation cohort's subtypes: survival, and their clinical profile."""

from dataclasses import replace

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import NO_LABEL
from subtype_assets.methods.error_rates import FDR
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import (
    is_variable,
    pick,
    sample_variables,
    without_rare_levels,
)
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import KEY, aligned, load_columns, load_endpoint, load_groups
from subtype_assets.steps.outcomes.survival_tables import SURVIVAL_TESTS, SurvivalTables
from subtype_assets.steps.profiles.clinical import CLINICAL_TESTS, profile
from subtype_assets.steps.profiles.clustered import CLUSTERED_VARIABLES
from subtype_assets.steps.transfer.assignments import RECURRENCE
from subtype_assets.steps.transfer.model import load_model
from subtype_assets.steps.transfer.validation_patients import VALIDATION_SAMPLES
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import FLAG, GROUP, ID, NUMBER, SHARE, TEXT, Table

COMPARED = Table(
    "compared",
    "A validation patient whose subtype the cohort has enough of to compare, with covariates.",
    {"cohort": TEXT, "patient": ID, "_id_space": TEXT, "_subtype": GROUP},
    key=tables.PATIENT_KEY,
    is_open=True,
    is_view=False,
)
# Published by the pooled step, which adjusts them across cohorts.
UNADJUSTED_TESTS = replace(SURVIVAL_TESTS, name="unadjusted_tests", is_view=False)
CLINICAL_RECURRENCE = Table(
    "clinical_recurrence",
    "A clinical trait that marks a subtype in discovery (FDR below 0.05 among the subtypes that "
    "the cohort has) and was not clustered, and the same trait in a validation cohort.",
    {"cohort": TEXT, "variable": TEXT, "level": TEXT.optional, "subtype": GROUP}
    | {"discovery_z": NUMBER, "z": NUMBER, "p_value": SHARE.optional, "fdr": SHARE.optional}
    | {"is_same_direction": FLAG},
)


def build(
    inputs: Inputs, cohort: str, endpoints: list[str], covariates: list[str], seed: int
) -> Result:
    discovery, calls = load_groups(inputs), inputs.frame("assignments", tables.ASSIGNMENTS)
    order = load_model(inputs).names
    present = inputs.frame("assignments", RECURRENCE).query("is_compared")["subtype"].tolist()
    groups = Groups.of(calls[calls["subtype"].isin(present)].reset_index(drop=True))

    used = inputs.frame("samples", VALIDATION_SAMPLES)
    used = used[used["role"] == "validation"].drop_duplicates(KEY)
    variables = used[[*KEY, "sample"]].merge(sample_variables(inputs, cohort), on=[*KEY, "sample"])
    variables = aligned(groups.patients, variables)
    adjusters = pick(variables, covariates)
    found = SurvivalTables(seed, screen=False, order=order)
    for endpoint in endpoints if present else []:
        follow_up = load_endpoint(inputs, groups.patients, endpoint, groups.patients["cohort"])
        found.add(cohort, endpoint, "independent", follow_up, groups, adjusters, is_primary=False)
    written = found.tables()
    written[UNADJUSTED_TESTS] = written.pop(SURVIVAL_TESTS)
    compared = groups.patients.assign(
        _id_space=aligned(groups.patients, used)["id_space"], _subtype=groups.named()
    )
    written[COMPARED] = pd.concat([compared, adjusters], axis=1)
    if len(present) > 1:
        written |= _clinical(inputs, cohort, variables, groups, discovery, seed)
    return Result(written, {"patients": len(groups.patients), "subtypes_compared": len(present)})


def _clinical(
    inputs: Inputs, cohort: str, own: pd.DataFrame, groups: Groups, discovery: Groups, seed: int
) -> dict[Table, pd.DataFrame]:
    """Discovery is profiled again among the cohort's subtypes, so that "the rest" is the same."""
    theirs = load_columns(inputs, "variables", discovery.patients)
    own = without_rare_levels(pick(own, list(theirs)))
    names = [name for name in own if is_variable(own[name])]
    if not names:
        return {}
    written = profile(cohort, own[names], groups, seed)
    labels = pd.Index(groups.names).get_indexer(discovery.named())
    kept = labels != NO_LABEL
    alike = Groups(discovery.patients[kept], labels[kept], groups.names)
    marks = profile("", theirs.loc[kept, names].reset_index(drop=True), alike, seed)[CLINICAL_TESTS]
    is_circular = marks["variable"].isin(inputs.frame("clustered", CLUSTERED_VARIABLES)["variable"])
    marks = marks[(marks["fdr"] < FDR) & ~is_circular].rename(columns={"z": "discovery_z"})
    here, marks = (
        t.astype({"variable": object, "subtype": object}).assign(
            spelled=t["level"].astype("string").str.lower().fillna("")
        )
        for t in (written[CLINICAL_TESTS], marks)
    )
    cell = ["variable", "spelled", "subtype"]
    both = here.merge(marks[[*cell, "discovery_z"]], on=cell).dropna(subset=["z", "discovery_z"])
    both["is_same_direction"] = np.sign(both["z"]) == np.sign(both["discovery_z"])
    return written | {CLINICAL_RECURRENCE: both}
