"""A trial's patients: arm, stratum, response, and a subtype by one rule in all arms."""

from typing import Any

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, require_numbers
from subtype_assets.methods.survival.benefit import clinical_benefit, response_categories
from subtype_assets.methods.survival.randomisation import judge_design
from subtype_assets.steps import tables
from subtype_assets.steps.loading import KEY, aligned
from subtype_assets.steps.outcomes.held_out import HELD_OUT_OTHER_ARMS
from subtype_assets.steps.removed import withdrawn_from
from subtype_assets.steps.transfer.assignments import DISCOVERY_CALLS
from subtype_assets.steps.transfer.validation_patients import NOT_INDEPENDENT
from subtype_assets.steps.trials.variables import baseline_variables
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, FLAG, GROUP, SHARE, TEXT, Table, one_of
from subtype_assets.units import DAYS

TRIAL_PATIENTS = Table(
    "trial_patients",
    "A patient of a trial. `subtype` comes from one rule in all arms, so it can differ from "
    "`labels`; `held_out_subtype` comes from a refit that never saw the patient.",
    tables.PATIENT
    | {"arm": TEXT.optional, "stratum": COUNT}
    | dict.fromkeys(("subtype", "held_out_subtype"), GROUP.optional)
    | dict.fromkeys(("objective_response", "clinical_benefit"), FLAG.optional),
    key=tables.PATIENT_KEY,
)
TRIALS = Table(
    "trials",
    "A cohort that declares `treatment`. A randomised one is `unbalanced` if its arms differ "
    "widely in how many patients have a subtype, `selected` if an outcome chose them, "
    "`after_baseline` if a later visit gave the subtypes, and `shaped_by_arm` if subtype and arm "
    "go together.",
    {
        "cohort": TEXT,
        "design": one_of(
            "randomised",
            "not_randomised",
            "single_arm",
            "unbalanced",
            "selected",
            "after_baseline",
            "shaped_by_arm",
        ),
        "later_visit": TEXT.optional,
        "later_visit_days": AMOUNT.optional,
        "is_before_treatment": FLAG,
        "arm_p_value": SHARE.optional,
        "id_space": TEXT,
        "control": TEXT.optional,
        "strata": TEXT.optional,
        "patients": COUNT,
    },
)

_MOST_ARMS = 20


def build(
    inputs: Inputs,
    cohort: str,
    treatment: dict[str, Any],
    planned: list[str],
    described: list[str],
    outcomes: list[str],
    origin: dict[str, Any],
    is_selected: bool,
) -> Result:
    """`planned`, `described` and `outcomes` name columns, as for `baseline_variables`.

    The trial `is_selected` if an outcome had a say in which of its patients get a subtype.
    """
    clinical = inputs.frame("clinical", tables.CLINICAL).assign(cohort=cohort)
    withdrawn = withdrawn_from(inputs, cohort, origin.get("withdrawn", []))
    has_left = withdrawn.covers_patients(clinical["patient"])
    id_space = origin["id_space"] or cohort
    is_shared = clinical["patient"].isin(_used_in_discovery(inputs, id_space))
    clinical = clinical[~(has_left | is_shared)].reset_index(drop=True)
    arms = clinical[treatment["arm"]]
    if arms.nunique() > _MOST_ARMS:
        raise InputError(
            f'Cohort "{cohort}": column "{arms.name}" has {arms.nunique()} arms, and a trial may '
            f"have {_MOST_ARMS}. Name another column as `arm`, or merge arms with `recode`."
        )
    strata = clinical.groupby(["cohort", *treatment["strata"]], dropna=False).ngroup()
    patients = clinical[KEY].assign(
        arm=arms,
        stratum=strata,
        **_subtypes(inputs, clinical),
        **_responses(cohort, clinical, treatment),
    )
    views = [f"view/{view}" for view in inputs.under("view")]
    later = [
        inputs.frame(v, tables.LATER_VISIT) for v in views if inputs.has(v, tables.LATER_VISIT)
    ]
    last: Any = max((own.iloc[0] for own in later), key=_days, default={})
    design, arm_p_value = judge_design(
        patients["arm"], patients["subtype"], treatment["randomised"], is_selected, bool(later)
    )
    trial = {
        "cohort": cohort,
        "design": design,
        "later_visit": last.get("visit"),
        "later_visit_days": last.get("later_visit_days"),
        "is_before_treatment": all(inputs.has(view, tables.BASELINE_VIEW) for view in views),
        "arm_p_value": arm_p_value,
        "id_space": id_space,
        "control": treatment["control"],
        "strata": ", ".join(treatment["strata"]) or None,
        "patients": len(patients),
    }
    variables, not_baseline = baseline_variables(clinical, treatment, planned, described, outcomes)
    variables = clinical[KEY].join(variables)
    summary = {"design": trial["design"], "patients": len(patients), "arms": arms.nunique()}
    summary["not_baseline"] = not_baseline
    return Result({TRIAL_PATIENTS: patients, TRIALS: [trial], tables.COLUMNS: variables}, summary)


def _days(visit: pd.Series) -> float:
    return visit["later_visit_days"] if pd.notna(visit["later_visit_days"]) else -1


def _used_in_discovery(inputs: Inputs, id_space: str) -> set[str]:
    """Those of a validation trial who are no independent evidence, with a sample here or not."""
    if not inputs.has("discovery"):
        return set()
    earlier = inputs.frame("discovery", tables.PATIENTS)
    earlier = earlier[(earlier["role"] != "other_arm") & (earlier["id_space"] == id_space)]
    left_out = inputs.frame("validation_samples", tables.EXCLUSIONS)
    return {*earlier["patient"], *left_out.loc[left_out["reason"].isin(NOT_INDEPENDENT), "patient"]}


def _subtypes(inputs: Inputs, patients: pd.DataFrame) -> dict[str, Any]:
    """Where only some arms were clustered, the classifier that assigns the others decides in all.

    Consensus labels in one arm beside calls in another would be two rules, and the difference
    between them would pass for an effect of treatment.
    """

    def subtypes(*sources: tuple[str, Table]) -> pd.Series | None:
        if not all(inputs.has(*source) for source in sources):
            return None
        frames = [inputs.frame(*source)[[*KEY, "subtype"]] for source in sources]
        return aligned(patients, pd.concat(frames).drop_duplicates(KEY))["subtype"]

    if inputs.has("assignments"):
        return {"subtype": subtypes(("assignments", tables.ASSIGNMENTS)), "held_out_subtype": None}
    own, held_out = [("labels", tables.LABELS)], [("held_out", tables.HELD_OUT)]
    others = ("assignments/other_arms", tables.ASSIGNMENTS)
    if inputs.has(*others) and len(inputs.frame(*others)):
        own = [("assignments/other_arms", DISCOVERY_CALLS), others]
        held_out.append(("held_out", HELD_OUT_OTHER_ARMS))
    return {"subtype": subtypes(*own), "held_out_subtype": subtypes(*held_out)}


def _responses(cohort: str, clinical: pd.DataFrame, treatment: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {"objective_response": None, "clinical_benefit": None}
    if not treatment["response"] or clinical[treatment["response"]].isna().all():
        return found
    categories = response_categories(as_text(clinical[treatment["response"]]))
    if unknown := categories.isna().sum():
        raise InputError(
            f'Cohort "{cohort}": column "{treatment["response"]}" has {unknown} values other than '
            "CR, PR, SD, PD and NE. Map them with `recode`."
        )
    found["objective_response"] = categories == "response"
    if treatment["duration"]:
        duration = require_numbers(clinical[treatment["duration"]], f'Cohort "{cohort}"')
        months = duration.to_numpy() * (DAYS[treatment["unit"]] / DAYS["months"])
        found["clinical_benefit"] = clinical_benefit(categories, months)
    return found
