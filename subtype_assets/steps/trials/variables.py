"""Which of a trial's clinical columns are baseline variables."""

from collections.abc import Collection

import pandas as pd

from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.steps.data.baseline_names import is_id_or_code, is_later_name
from subtype_assets.steps.data.columns import is_variable, pick, without_rare_levels
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import KEY

_FOLLOWS_ARM_P = 1e-4


def baseline_variables(
    clinical: pd.DataFrame,
    treatment: dict,
    planned: list[str],
    described: list[str],
    outcomes: Collection[str],
) -> tuple[pd.DataFrame, list[str]]:
    """The variables, never ids or free text; and the columns left out as not from baseline.

    Those that the models are `planned` with are taken at the study's word. Beside them come the
    `described` ones or, with none named, every column. These must pass by their names, and the
    unnamed also by their values: what preceded randomisation does not follow the arm.
    """
    columns = clinical.drop(columns=[*KEY, treatment["arm"]])
    taken = {name.lower() for name in planned}
    offered = [
        name
        for name in described or [n for n in columns if not is_id_or_code(n, clinical)]
        if name.lower() not in taken and not is_outcome_name(name, outcomes)
    ]
    picked = without_rare_levels(pick(columns, [*planned, *offered]))
    picked = picked[[n for n in picked if is_variable(picked[n]) or picked[n].nunique() == 1]]
    offered = [name for name in offered if name in picked]
    later = {name for name in offered if is_later_name(name)}
    if treatment["randomised"] and not described:
        arms = codes_of(clinical[treatment["arm"]])[0]
        tests = clinical_associations(
            picked[[n for n in offered if n not in later]], arms
        ).variables
        later.update(tests.loc[tests["p_value"] < _FOLLOWS_ARM_P, "variable"])
    return picked.drop(columns=list(later)), sorted(later)
