"""A lake in Dagster."""

from subtype_assets.orchestration.definitions import LakeComponent, build_lake_defs
from subtype_assets.orchestration.resources import LakeResource

__all__ = ["LakeComponent", "LakeResource", "build_lake_defs"]
