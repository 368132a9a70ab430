"""Predictive, prognostic or neither: one primary test among all trials, and the rest adjusted."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.ingest.visits import follows_visit
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.survival.comparison import deciding
from subtype_assets.methods.survival.treatment import treatment_verdict
from subtype_assets.methods.transfer.order import is_reversed
from subtype_assets.steps.loading import stack
from subtype_assets.steps.outcomes.survival_tables import SURVIVAL_TESTS, load_risks
from subtype_assets.steps.tables import EVIDENCE
from subtype_assets.steps.trials.patients import TRIALS
from subtype_assets.steps.trials.tables import (
    BENEFIT_TESTS,
    RESPONSE_TESTS,
    RISK_ORDER,
    TRIAL_TESTS,
)
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, FLAG, SHARE, TEXT, Table, one_of

_SOURCE = {
    "cohort": TEXT.optional,
    "endpoint": TEXT.optional,
    "evidence": EVIDENCE.optional,
    "p_value": SHARE.optional,
}

TREATMENT_VERDICT = Table(
    "treatment_verdict",
    "The verdict on subtypes and treatment, with the primary interaction test or the obstacle to "
    "one, and the study's primary test of prognosis, which does not count if the order of risk "
    "`is_reversed`, or if the subtypes come from a `later_visit` and the test has no landmark at "
    "or after it.",
    {"verdict": one_of("predictive", "prognostic", "no_evidence")}
    | _SOURCE
    | {"trials": TEXT.optional, "patients": COUNT.optional, "events": COUNT.optional}
    | {"migration_p_value": SHARE.optional}
    | {"obstacle": one_of("no_comparison", "not_randomised", "apparent", "few_events").optional}
    | {f"prognostic_{name}": column for name, column in _SOURCE.items()}
    | {"is_reversed": FLAG, "later_visit": TEXT.optional, "is_from_landmark": FLAG},
)


def build(
    inputs: Inputs,
    candidates: list[str],
    endpoints: dict[str, list[str]],
    trials: dict[str, list[str]],
    landmarks: dict[str, dict[str, float]],
) -> Result:
    """`candidates` are the analyses that may give the primary test, the preferred one first.

    `endpoints` has the first of the study's that each declares, if any. `trials` lists those of
    discovery and of validation, and `landmarks` has each trial's in days, by endpoint.
    """
    tests, responses = (_all(inputs, table) for table in (TRIAL_TESTS, RESPONSE_TESTS))
    primary, obstacle = _primary(tests, candidates, endpoints)
    tests = tests.assign(is_primary=tests.index.isin(primary.index))
    row: dict[str, Any] = dict.fromkeys(TREATMENT_VERDICT.columns, np.nan) | {"obstacle": obstacle}
    row |= next(iter(primary.to_dict("records")), {})
    row |= {f"prognostic_{name}": value for name, value in _prognosis(inputs).items()}
    row["is_reversed"] = _is_reversed(inputs, row)
    stage = "validation" if row["prognostic_evidence"] == "independent" else "discovery"
    later = stack(inputs, "trial", TRIALS).set_index("cohort").loc[trials[stage]]
    later = later.dropna(subset="later_visit")
    row["later_visit"] = next(iter(later["later_visit"]), None)
    marked = [
        follows_visit(landmarks[cohort].get(row["prognostic_endpoint"]), days)
        for cohort, days in later["later_visit_days"].items()
    ]
    row["is_from_landmark"] = bool(marked) and all(marked)
    prognostic_p = row["prognostic_p_value"] if all(marked) and not row["is_reversed"] else np.nan
    interaction_p = pd.Series([row["p_value"], row["migration_p_value"]], dtype="Float64").max()
    row["verdict"] = treatment_verdict(np.nan if obstacle else interaction_p, prognostic_p)
    return Result(
        {
            TREATMENT_VERDICT: [row],
            SURVIVAL_TESTS: _adjusted(tests),
            BENEFIT_TESTS: _adjusted(responses.assign(is_primary=False)),
        },
        {"verdict": row["verdict"], "obstacle": obstacle, "interaction_p": row["p_value"]}
        | {"endpoint": next((name for own in candidates for name in endpoints[own]), None)},
    )


def _all(inputs: Inputs, table: Table) -> pd.DataFrame:
    frames = [inputs.frame(f"trials/{name}", table) for name in inputs.under("trials")]
    return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)


def _primary(
    tests: pd.DataFrame, candidates: list[str], endpoints: dict[str, list[str]]
) -> tuple[pd.DataFrame, str | None]:
    """The primary interaction test, or no row and what stands in the way.

    The choice reads the trials' design and size, never a p-value. No secondary endpoint stands
    in for the primary one.
    """
    planned = [(name, endpoint) for name in candidates for endpoint in endpoints[name]]
    is_planned = pd.MultiIndex.from_frame(tests[["cohort", "endpoint"]]).isin(planned)
    left = tests[(tests["test"] == "interaction") & is_planned]
    demands = {
        "no_comparison": left["df"] > 0,
        "not_randomised": left["is_randomised"],
        "apparent": left["evidence"] != "apparent",
        "few_events": left["has_enough_events"],
    }
    for obstacle, is_met in demands.items():
        left = left[is_met[left.index].astype(bool)]
        if not len(left):
            return left, obstacle
    return left.iloc[[np.argmin([candidates.index(name) for name in left["cohort"]])]], None


def _prognosis(inputs: Inputs) -> dict[str, Any]:
    """The survival test that the study already leads with: validation's, or else discovery's."""
    for alias in ("pooled", "survival"):
        if inputs.has(alias, SURVIVAL_TESTS):
            tests = deciding(inputs.frame(alias, SURVIVAL_TESTS)).dropna(subset="p_value")
            leading = tests[tests["is_primary"]]
            if len(leading):
                return leading.iloc[0][list(_SOURCE)].to_dict()
    return {}


def _is_reversed(inputs: Inputs, row: dict[str, Any]) -> bool:
    """Whether the groups in the test of prognosis stand against their order in discovery."""
    if pd.isna(row["prognostic_p_value"]):
        return False
    is_validation = row["prognostic_evidence"] == "independent"
    groups = load_risks(inputs, "pooled" if is_validation else "survival")
    for name in ("cohort", "endpoint", "evidence"):
        groups = groups[groups[name] == row[f"prognostic_{name}"]]
    groups, ranks = groups.set_index("subtype"), pd.Series()
    if is_validation and inputs.has("risk_order"):
        order = inputs.frame("risk_order", RISK_ORDER).set_index("subtype")
        ranks = order.loc[order["endpoint"] == row["prognostic_endpoint"], "rank"]
    return bool(is_reversed(groups["risk"].dropna(), ranks))


def _adjusted(tests: pd.DataFrame) -> pd.DataFrame:
    """Each kind of test over all trials and endpoints. Apparent ones must not flatter the rest."""
    families = tests["p_value"].groupby([tests["test"], tests["evidence"] == "apparent"])
    rates = families.transform(lambda family: benjamini_hochberg(family.to_numpy()))
    return tests.assign(fdr=rates.mask(tests["is_primary"]))
