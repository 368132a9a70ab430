"""A lake in Dagster. The public names load on first use, so that an idle run needs no Dagster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subtype_assets.orchestration.definitions import LakeComponent, build_lake_defs
    from subtype_assets.orchestration.resources import LakeResource

__all__ = ["LakeComponent", "LakeResource", "build_lake_defs"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.definitions"), name)
