"""The settings that a study takes from the release that it validates."""

from typing import Any, TypeVar

from pydantic import TypeAdapter

from subtype_assets.audit.plans.definitions import stored_settings
from subtype_assets.audit.plans.plan import PARTICULAR
from subtype_assets.specs.base import Spec
from subtype_assets.specs.study import StudySpec
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import Manifest

AnyBlock = TypeVar("AnyBlock", bound=Spec)


def inherit(spec: StudySpec, released: Manifest, layout: Layout) -> StudySpec:
    """What was fixed at the lock stays so, unless this study says otherwise."""
    settings = stored_settings(layout, released.artefacts[released.head])
    return _over(spec, {key: value for key, value in settings.items() if key not in PARTICULAR})


def _over(own: AnyBlock, locked: dict[str, Any]) -> AnyBlock:
    """Within a block, key by key. An empty list says nothing."""
    fields, taken = type(own).model_fields, {}
    for key in locked.keys() & fields.keys():
        value = getattr(own, key)
        if isinstance(value, Spec) and locked[key]:
            taken[key] = _over(value, locked[key])
        elif value != locked[key] and (key not in own.model_fields_set or value == []):
            taken[key] = TypeAdapter(fields[key].rebuild_annotation()).validate_python(locked[key])
    return own.model_copy(update=taken)
