"""Dagster's entry point: the lake that SUBTYPE_LAKE names, or else ./data_lake."""

from subtype_assets.orchestration.location import make_definitions
from subtype_assets.store.layout import Layout

defs = make_definitions(Layout())
