"""Patient subtypes that can be defended, as Dagster assets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subtype_assets.api import Lake
    from subtype_assets.errors import InputError, Question, RunError, SubtypeError

__all__ = ["InputError", "Lake", "Question", "RunError", "SubtypeError"]


def __getattr__(name: str) -> Any:
    """Load a public name on first use, so that a Dask worker imports nothing but the methods."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{'api' if name == 'Lake' else 'errors'}"), name)
