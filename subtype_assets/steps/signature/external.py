"""The locked risk score in a cohort that had no part in making it."""

import numpy as np
import pandas as pd

from subtype_assets.steps.data.columns import pick, sample_variables
from subtype_assets.steps.loading import KEY, aligned, load_follow_up
from subtype_assets.steps.outcomes.performance import PERFORMANCE
from subtype_assets.steps.outcomes.survival_tables import SURVIVAL_TESTS, SurvivalTables
from subtype_assets.steps.signature.clinical import joined_tables, judge_columns, score_ratios
from subtype_assets.steps.signature.tables import added_value_test, judge_scores
from subtype_assets.steps.signature.training import usable_clinical
from subtype_assets.steps.transfer.assignments import PLATFORMS
from subtype_assets.steps.transfer.calls import ASSIGNMENT_SCORES
from subtype_assets.steps.transfer.model import load_model
from subtype_assets.steps.transfer.validation_patients import VALIDATION_SAMPLES
from subtype_assets.store.step import Inputs, Result


def build(
    inputs: Inputs,
    cohort: str,
    endpoints: list[str],
    horizons: list[float],
    columns: list[str],
    covariates: list[str],
    seed: int,
) -> Result:
    """The first endpoint also gets the test of what the score adds to the clinical `columns`.

    It alone is also modelled with the score, those columns and the `covariates`.
    """
    scored = inputs.frame(f"assignments/{cohort}", ASSIGNMENT_SCORES)
    if problem := _problem(inputs, cohort, scored, endpoints):
        return Result({PERFORMANCE: []}, {"problem": problem})
    scored = scored.dropna(subset="risk_score").reset_index(drop=True)
    used = inputs.frame(f"validation_samples/{cohort}", VALIDATION_SAMPLES)
    used = used[used["role"] == "validation"].drop_duplicates(KEY)
    variables = used[[*KEY, "sample"]].merge(sample_variables(inputs, cohort))
    clinical = pick(aligned(scored, variables), columns)
    others = [name for name in covariates if name.lower() not in map(str.lower, columns)]
    adjusters = pick(aligned(scored, variables), [*columns, *others])
    parts, tests, names = [], SurvivalTables(seed), None
    for endpoint in endpoints:
        follow_up = load_follow_up(inputs, scored, endpoint, aligned(scored, used)["batch"])
        outcome, scores = follow_up.outcome, scored["risk_score"].to_numpy()[follow_up.known]
        analysis = {"cohort": cohort, "endpoint": endpoint, "evidence": "independent"}
        parts.append(judge_scores(outcome, scores, horizons, **analysis))
        if endpoint == endpoints[0]:
            table = adjusters[follow_up.known].reset_index(drop=True)
            parts.append(score_ratios(outcome, scores, table, seed, **analysis))
            parts.append(judge_columns(outcome, table, horizons, **analysis))
        known = usable_clinical(outcome, clinical[follow_up.known].reset_index(drop=True))
        if endpoint == endpoints[0] and known.size:
            rows, names = known.index.to_numpy(), ", ".join(known)
            tests.add_tests([added_value_test(outcome.take(rows), scores[rows], known)], **analysis)
    written = joined_tables(parts)
    written[SURVIVAL_TESTS] = tests.tables()[SURVIVAL_TESTS]
    return Result(written, {"problem": None, "scored": len(scored), "clinical": names})


def _problem(inputs: Inputs, cohort: str, scored: pd.DataFrame, endpoints: list[str]) -> str | None:
    if scored["risk_score"].count():
        return None if endpoints else "it has none of the study's endpoints."
    if not len(load_model(inputs).caller.features):
        return "the signature is empty."
    if 0 < (coverage := scored["coverage"].to_numpy().max(initial=0)) < 1:
        return (
            f"it measures {np.floor(100 * coverage + 1e-6):.0f}% of the signature's genes, and all "
            "are needed. `features: {measured_in: validation}` avoids that."
        )
    [reason] = inputs.frame(f"assignments/{cohort}", PLATFORMS)["problem"].fillna(
        "no patient has a score."
    )
    return reason[0].lower() + reason[1:]
