"""The lake's assets, one of the team's that reads them, and the team's executor."""

from pathlib import Path

import dagster as dg
import pandas as pd

from subtype_assets.orchestration import build_lake_defs

LAKE = Path(__file__).parents[1] / "lake"


@dg.asset(ins={"labels": dg.AssetIn(["lung", "studies", "ours", "tables", "labels"])})
def subtype_sizes(context: dg.AssetExecutionContext, labels: pd.DataFrame) -> dict[str, int]:
    """The number of patients in each subtype."""
    sizes = labels["subtype"].value_counts().to_dict()
    context.add_output_metadata(sizes)
    return sizes


defs = dg.Definitions.merge(
    build_lake_defs(LAKE),
    dg.Definitions(
        assets=[subtype_sizes],
        executor=dg.multiprocess_executor.configured({"max_concurrent": 2}),
    ),
)
