"""Outcomes by subtype in discovery, with the evidence level that the lineage allows."""

from subtype_assets.steps import tables
from subtype_assets.steps.graph.outcome_names import OUTCOME, UNKNOWN_ORIGIN
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import load_columns, load_endpoint, load_groups
from subtype_assets.steps.outcomes.survival_tables import SurvivalTables
from subtype_assets.store.step import Inputs, Result


def build(inputs: Inputs, endpoints: list[str], screen: bool, seed: int) -> Result:
    """Labels with an outcome upstream give `apparent` figures, beside held-out ones."""
    found = SurvivalTables(seed, screen)
    for evidence, groups in load_judged(inputs).items():
        covariates = load_columns(inputs, "covariates", groups.patients)
        for endpoint in endpoints:
            follow_up = load_endpoint(inputs, groups.patients, endpoint)
            is_primary = endpoint == endpoints[0] and evidence != "apparent"
            found.add("discovery", endpoint, evidence, follow_up, groups, covariates, is_primary)
    return Result(found.tables(), found.summary())


def load_judged(inputs: Inputs) -> dict[str, Groups]:
    """Discovery's groups by evidence level, which is read off the marks on the labels."""
    if OUTCOME not in (marks := inputs.artefacts["labels"].marks):
        return {"unverified" if UNKNOWN_ORIGIN in marks else "blind": load_groups(inputs)}
    held_out = Groups.of(inputs.frame("held_out", tables.HELD_OUT))
    return {"cross_validated": held_out, "apparent": load_groups(inputs)}
