"""Outcomes by the clusters of each method that a study compares."""

from typing import Any

import pandas as pd

from subtype_assets.methods.arrays import NO_LABEL
from subtype_assets.methods.follow_up import Responses
from subtype_assets.methods.survival.kaplan_meier import survival_curves
from subtype_assets.methods.survival.standardised import standardised_curves
from subtype_assets.steps.loading import load_endpoint
from subtype_assets.steps.outcomes.concordance import by_survival
from subtype_assets.steps.subtypes.method_labels import COMPARED, load_methods
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, SHARE, TEXT, Table

METHOD_SURVIVAL = Table(
    "method_survival",
    "The test of all groups and a C-index of one method's clusters. Exploratory: the best "
    "of many methods looks better than it is.",
    COMPARED
    | {"endpoint": TEXT, "exploratory_p": SHARE.optional, "c_index": SHARE.optional}
    | {"patients": COUNT, "events": COUNT},
)
METHOD_CURVES = Table(
    "method_curves",
    "A step of the survival curve of one method's cluster.",
    COMPARED | {"endpoint": TEXT, "cluster": COUNT, "time_days": AMOUNT, "survival": SHARE},
)


def build(inputs: Inputs, cohort: str, endpoints: list[str], has_curves: bool, seed: int) -> Result:
    patients, methods = load_methods(inputs, "methods")
    if not methods:
        return Result({METHOD_SURVIVAL: []})
    strata = None if inputs.has("patients") else patients["cohort"]
    tests: list[dict[str, Any]] = []
    curves = []
    for endpoint in endpoints:
        follow_up = load_endpoint(inputs, patients, endpoint, strata)
        is_survival = not (isinstance(follow_up, Responses) or follow_up.outcome.has_competing)
        for (kind, name), labels in methods.items():
            fixed = {"cohort": cohort, "kind": kind, "method": name, "endpoint": endpoint}
            tests.append(fixed | by_survival(follow_up, labels, seed))
            used = follow_up.known & (labels != NO_LABEL)
            if has_curves and is_survival and used.any():
                outcome = follow_up.take(used).outcome
                steps = survival_curves(outcome, labels[used] + 1, standardised_curves)
                steps = steps[(steps["events"] > 0) | ~steps["group"].duplicated(keep="last")]
                curves.append(
                    steps.assign(cluster=steps["group"], time_days=steps["time"], **fixed)
                )
    written = {METHOD_CURVES: pd.concat(curves)} if curves else {}
    return Result({METHOD_SURVIVAL: tests, **written})
