"""Dagster's entry point: the lake that SUBTYPE_LAKE names, or else ./data_lake."""

import os

import dagster as dg

from subtype_assets.orchestration.definitions import build_lake_defs
from subtype_assets.store.layout import Layout


def _served_alone(lake: dg.Definitions) -> dg.Definitions:
    """Steps share a process, and so their matrices. A read-only UI has no daemon for triggers."""
    is_watched = not os.environ.get("SUBTYPE_READ_ONLY")
    return dg.Definitions(
        assets=lake.assets,
        jobs=lake.jobs,
        resources=lake.resources,
        sensors=lake.sensors if is_watched else None,
        schedules=lake.schedules if is_watched else None,
        executor=dg.in_process_executor,
    )


defs = _served_alone(build_lake_defs(Layout().root))
