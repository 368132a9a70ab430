"""Whether the differences in outcome that discovery showed recur in the validation cohorts."""

import pandas as pd

from subtype_assets.methods.survival.comparison import deciding
from subtype_assets.methods.transfer.order import OutcomeDifferences, replicate
from subtype_assets.steps.outcomes.survival_tables import SURVIVAL_TESTS, load_risks
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import GROUP, SHARE, TEXT, Table, one_of

REPLICATION = Table(
    "replication",
    "Two groups whose outcomes differed in discovery, and what the validation cohorts together "
    "show of them. The p-values are those of the two groups alone.",
    {"endpoint": TEXT, "worse": GROUP, "better": GROUP, "discovery_p_value": SHARE}
    | {
        "p_value": SHARE.optional,
        "outcome": one_of("held", "reversed", "not_shown", "not_compared"),
    },
)


def build(inputs: Inputs) -> Result:
    discovery = _differences(inputs, "survival", "discovery")
    validation, nobody = (
        _differences(inputs, "pooled", "pooled"),
        OutcomeDifferences(1, pd.Series(), {}),
    )
    rows = [
        row | {"endpoint": endpoint}
        for endpoint, found in discovery.items()
        for row in replicate(found, validation.get(endpoint, nobody)).to_dict("records")
    ]
    return Result({REPLICATION: rows}, {"differences_in_discovery": len(rows)})


def _differences(inputs: Inputs, alias: str, cohort: str) -> dict[str, OutcomeDifferences]:
    """By endpoint. An apparent difference is none, and a secondary one is adjusted."""
    tests, groups = (
        frame[frame["cohort"].eq(cohort) & frame["evidence"].ne("apparent")]
        for frame in (inputs.frame(alias, SURVIVAL_TESTS), load_risks(inputs, alias))
    )
    found = {}
    for row in deciding(tests).dropna(subset="p_value").itertuples():
        own = groups[groups["endpoint"] == row.endpoint].set_index("subtype")
        pairs = tests[tests["endpoint"].eq(row.endpoint) & tests["test"].str.endswith("_pairwise")]
        found[row.endpoint] = OutcomeDifferences(
            row.p_value if row.is_primary else row.fdr,
            own["risk"],
            {frozenset(pair.term.split(" vs ")): pair.p_value for pair in pairs.itertuples()},
        )
    return found
