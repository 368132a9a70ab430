"""The locked model's calls for patients outside discovery. No outcome is among the inputs."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.genes import match_features, require_overlap
from subtype_assets.ingest.locked_features import features_of
from subtype_assets.methods.arrays import NO_LABEL, Texts
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.transfer.calibration import Calibration
from subtype_assets.methods.transfer.caller import NOT_EVALUABLE, Calls
from subtype_assets.methods.transfer.case_mix import Declared
from subtype_assets.methods.transfer.in_group import check_recurrence
from subtype_assets.methods.transfer.model import LockedModel, Platform, training_set
from subtype_assets.methods.transfer.platforms import (
    CohortView,
    Fit,
    Origin,
    apply_platform,
    fit_platform,
)
from subtype_assets.steps import tables
from subtype_assets.steps.loading import (
    KEY,
    load_columns,
    load_harmonised,
    load_patients,
    load_state,
    state_rows,
)
from subtype_assets.steps.transfer.calls import (
    ASSIGNMENT_SCORES,
    call_role,
    call_table,
    gather,
    scale_of,
)
from subtype_assets.steps.transfer.model import CLASSIFIER_RECOVERY, groups_of, load_model
from subtype_assets.steps.transfer.validation_patients import VALIDATION_SAMPLES, as_levels
from subtype_assets.store.records import digest
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, FLAG, GROUP, NUMBER, SHARE, TEXT, Table, one_of

DISCOVERY_CALLS = Table(
    "discovery_calls",
    "The locked model's call for a discovery patient, so that one rule covers all arms of a trial.",
    tables.ASSIGNMENTS.columns,
    key=tables.PATIENT_KEY,
)
PLATFORMS = Table(
    "platforms",
    "How a validation cohort is brought to the model. `version` identifies what was fitted for it, "
    "and `kappa` is cross-validated in discovery for the classifier that it gets.",
    {
        "cohort": TEXT,
        "transfer": one_of("frozen", "calibrated", "aligned", "ranks", "none"),
        "version": TEXT,
        "coverage": SHARE,
        "is_derived": FLAG,
        "kappa": NUMBER.optional,
        "patients": COUNT,
        "called": COUNT,
        "guide_matches": TEXT.optional,
        "problem": TEXT.optional,
    },
)
RECURRENCE = Table(
    "recurrence",
    "A subtype in a validation cohort: its share of the calls, and its in-group proportion. "
    "It is compared with the others there unless it has only a few stray calls.",
    {"cohort": TEXT, "subtype": GROUP, "patients": COUNT, "is_compared": FLAG}
    | dict.fromkeys(("prevalence", "in_group_proportion", "p_value", "fdr"), SHARE.optional),
)


def build(
    inputs: Inputs, cohort: str, seed: int, case_mix: str | dict[str, float] | None
) -> Result:
    """A validation cohort. One whose platform a release has locked keeps it."""
    model = load_model(inputs)
    used = inputs.frame("samples", VALIDATION_SAMPLES)
    cases = used[used["role"] == "validation"]
    patients = cases.drop_duplicates(KEY).reset_index(drop=True)
    among = ("model", "harmonised", "guide", "patients", "labels")
    origin = inputs.remember(_origin, among) if inputs.under("harmonised") else None
    declared = _declared(model, case_mix)
    try:
        deliveries = _deliveries(inputs, model, cohort, used, patients)
        if given := _locked_platform(inputs, cohort, deliveries):
            fit = apply_platform(model, deliveries, given)
        else:
            fit = fit_platform(model, deliveries, _texts(patients["guide"]), origin, seed, declared)
            if fit.problem:
                fit = replace(fit, problem=fit.problem.replace("COHORT: d", f"{cohort}: d"))
    except InputError as error:
        platform = Platform({}, refusal=NOT_EVALUABLE)
        fit = Fit(platform, model.features(len(patients), {}, platform), 0.0, problem=str(error))
    calls = model.decide(fit.features, fit.platform)
    state = state_rows(platform=fit.platform)
    described = _describe(model, fit, calls) | {"version": digest(state)[:12]}
    written = dict.fromkeys(
        (tables.ASSIGNMENTS, ASSIGNMENT_SCORES), call_table(patients, model, calls)
    ) | {
        tables.STATE: state,
        PLATFORMS: [{"cohort": cohort} | described],
        RECURRENCE: _recurrence(inputs, fit, calls, origin, seed).assign(cohort=cohort),
    }
    texts = ("guide_matches", "problem")  # They may quote clinical values: not for the ledger.
    return Result(written, {name: told for name, told in described.items() if name not in texts})


def build_other_arms(inputs: Inputs) -> Result:
    """A discovery trial's other arms, which were measured exactly as discovery was."""
    model = load_model(inputs)
    calls = call_role(inputs, model, "other_arm")
    written = dict.fromkeys((tables.ASSIGNMENTS, ASSIGNMENT_SCORES), calls)
    written[DISCOVERY_CALLS] = call_role(inputs, model, "discovery") if len(calls) else calls
    return Result(written, {"patients": len(calls), "called": calls["subtype"].count()})


def _declared(model: LockedModel, case_mix: str | dict[str, float] | None) -> Declared:
    if not isinstance(case_mix, dict):
        return "discovery" if case_mix else None
    return np.array([case_mix.get(name, 0) for name in model.names], dtype=np.float64)


def _locked_platform(inputs: Inputs, cohort: str, given: dict[str, CohortView]) -> Platform | None:
    """The release's, if it made calls and the cohort still has the same views and scales."""
    if f"platform/{cohort}" not in set(inputs.frame("model", tables.STATE)["name"]):
        return None
    platform = load_state(inputs, "model", f"platform/{cohort}", Platform)
    scales = {view: route.scale for view, route in platform.routes.items()}
    fits = scales == {view: delivery.scale for view, delivery in given.items()}
    return platform if fits and not platform.refusal else None


def _origin(inputs: Inputs) -> Origin:
    patients, clustered = load_harmonised(inputs)
    guide = load_columns(inputs, "guide", patients)
    levels = _texts(pd.Series(as_levels(guide.iloc[:, 0]))) if guide.shape[1] else None
    preparations = {v.name: v.preparation for v in load_model(inputs).views if v.preparation}
    training = training_set(preparations, clustered, groups_of(inputs, patients).labels)
    recovery = inputs.frame("model", CLASSIFIER_RECOVERY).set_index("evidence")
    return Origin(
        values={view.name: view.values for view in clustered},
        present={view.name: view.present for view in clustered},
        guide=levels,
        guide_name="".join(guide.columns),
        batches=set(load_patients(inputs)["batch"]),
        training=replace(
            training, kappa=recovery["kappa"].astype(float)["cross_validated"] or np.nan
        ),
    )


def _deliveries(
    inputs: Inputs, model: LockedModel, cohort: str, used: pd.DataFrame, patients: pd.DataFrame
) -> dict[str, CohortView]:
    if not len(patients):
        raise InputError("None of its samples can be used: see the exclusions.")
    cases, controls = (used[used["role"] == role] for role in ("validation", "reference"))
    batch = patients["batch"][0] if patients["batch"].nunique() == 1 else None
    deliveries = {}
    for view in model.views:
        if view.delivered in set(cases["view"]):
            alias = f"view/{view.delivered}/{cohort}"
            values = gather(inputs, alias, view, cases, patients)
            if not np.isfinite(values).any():
                wanted, offered = features_of(view.ids), inputs.frame(alias, tables.COHORT_FEATURES)
                require_overlap(wanted, offered, match_features(wanted, offered), "the model", "It")
            references = gather(inputs, alias, view, controls, controls.drop_duplicates(KEY))
            deliveries[view.delivered] = CohortView(
                values, references, scale_of(inputs, alias), batch
            )
    if not deliveries:
        views = " or ".join(view.delivered for view in model.views)
        raise InputError(f"It has no view named {views}. Give its view that name.")
    return deliveries


def _texts(levels: pd.Series) -> Texts:
    return levels.fillna("").to_numpy(np.str_)


def _describe(model: LockedModel, fit: Fit, calls: Calls) -> dict[str, Any]:
    lines = [route.line for route in fit.platform.routes.values() if route.line]
    calibrations = [line for line in lines if isinstance(line, Calibration)]
    transfer = "calibrated" if calibrations else "aligned" if lines else model.caller.transfer
    matches = {f"{a} = {b}" for line in calibrations for a, b in line.matches.items() if a != b}
    return {
        "transfer": "none" if fit.platform.refusal else transfer,
        "coverage": fit.coverage,
        "is_derived": fit.platform.classifier is not None,
        "kappa": None if np.isnan(fit.kappa) else fit.kappa,
        "patients": len(calls.labels),
        "called": np.count_nonzero(calls.labels != NO_LABEL),
        "guide_matches": ", ".join(sorted(matches)) or None,
        "problem": fit.problem,
    }


def _recurrence(
    inputs: Inputs, fit: Fit, calls: Calls, origin: Origin | None, seed: int
) -> pd.DataFrame:
    model, discovered = load_model(inputs), inputs.frame("labels", tables.LABELS)["subtype"]
    sizes = np.bincount(calls.labels[calls.labels != NO_LABEL], minlength=len(model.names))
    table = pd.DataFrame({"subtype": model.names, "patients": sizes})
    table["prevalence"] = sizes / (sizes.sum() or np.nan)
    expected = discovered.value_counts().reindex(model.names, fill_value=0)
    table["is_compared"] = model.caller.compared(sizes, expected.to_numpy(int))
    if origin and sizes.sum():
        training = origin.training
        found = check_recurrence(
            training.features, training.labels, fit.features, calls.labels, seed
        )
        # The last groups may have been too small to learn.
        table = table.join(
            pd.DataFrame({"in_group_proportion": found.proportion, "p_value": found.p_value})
        )
        table["fdr"] = benjamini_hochberg(table["p_value"].where(table["is_compared"]).to_numpy())
    return table.reindex(columns=list(RECURRENCE.columns))
