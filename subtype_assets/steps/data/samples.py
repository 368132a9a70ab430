"""Whose each sample is, and which one stands for its patient in a view."""

from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.audit.people.id_spaces import TCGA
from subtype_assets.errors import InputError
from subtype_assets.ingest.samples import choose_samples, is_tcga
from subtype_assets.methods.checks.measured import unlogged_samples
from subtype_assets.methods.prepare.features import too_incomplete
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import pick, sample_variables
from subtype_assets.steps.data.sample_screen import FAILURES
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.removed import withdrawn_from
from subtype_assets.store.step import Inputs

WITHDRAWN = "the patient has withdrawn"


def describe_samples(inputs: Inputs, cohort: str, origin: dict[str, Any]) -> pd.DataFrame:
    """A cohort's samples with their variables, and with _id_space, _batch, _source and _barred.

    `origin` is the cohort's, from the graph. Its `batch` is a name, or else a column of batches.
    `_barred` is the reason, if there is one, why no study may use the sample.
    """
    samples = sample_variables(inputs, cohort)
    default = TCGA if is_tcga(samples["patient"]) else cohort
    batch = source = origin["batch"] or default
    if origin["batch"] and (column := pick(samples, [origin["batch"]])).shape[1]:
        if is_outcome_name(origin["batch"], ()):
            raise InputError(f'The `batch` of "{cohort}" is an outcome. Name another column.')
        batch = f"{origin['batch']} " + column.iloc[:, 0].astype("string").fillna("unknown")
        source = default
    elif origin["batch"] and (near := get_close_matches(origin["batch"], list(samples), 1, 0.9)):
        raise InputError(
            f'The `batch` of "{cohort}" is nearly the name of the column "{near[0]}". Spell it so '
            "to use that column, or give the batch a name of its own."
        )
    withdrawn = withdrawn_from(inputs, cohort, origin.get("withdrawn", []))
    barred = np.where(withdrawn.covers(samples), np.array(WITHDRAWN, object), np.array(None))
    return samples.assign(
        _id_space=origin["id_space"] or default, _batch=batch, _source=source, _barred=barred
    )


def choose_in_view(
    inputs: Inputs,
    alias: str,
    samples: pd.DataFrame,
    complete_cases: bool = False,
    any_type: bool = False,
    failed: pd.Series | None = None,
) -> pd.Series:
    """Why each of these samples is left out of the view `alias`; None for one per patient.

    `samples` comes from `describe_samples`. Those that the view lacks are not in the answer.
    `failed` gives the reasons of those, by sample, that did not pass the sample checks.
    """
    rows, values = inputs.matrix(alias, tables.COHORT_VALUES)
    faults = pd.Series(None, rows["sample"], object)
    if failed is not None:
        faults[failed.index] = failed
    scale = inputs.frame(alias, tables.COHORT_FEATURES)["scale"][0]
    faults[unlogged_samples(values, scale)] = FAILURES["scale"]
    faults[too_incomplete(values)] = "over 20% of the view's values are missing"
    if scale in ("counts", "tpm"):
        faults[np.array([not (row > 0).any() for row in values])] = "no value above zero"
    if complete_cases and inputs.has(alias, tables.UNANSWERED):
        unanswered = inputs.frame(alias, tables.UNANSWERED)
        faults[unanswered.loc[unanswered["items"] > 0, "sample"]] = "incomplete questionnaire"
    samples = samples[samples["sample"].isin(faults.index)]
    reasons = samples["_barred"].where(samples["_barred"].notna(), samples["sample"].map(faults))
    reasons = reasons.astype(object)
    usable = reasons.isna()
    reasons[usable] = choose_samples(samples[usable], any_type)
    return reasons
