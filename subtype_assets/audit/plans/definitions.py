"""Stored settings: in full for comparing them, and without their conditions for showing them."""

import json
from collections.abc import Callable
from typing import Any

from subtype_assets.store.layout import Layout
from subtype_assets.store.records import PRIVATE_KEYS, Artefact, canonical

WITHHELD = "withheld"

_MAY_NAME_PATIENTS = PRIVATE_KEYS | {"rename"}


def stored_settings(layout: Layout | None, made: Artefact, row: int = 0) -> dict[str, Any]:
    """A committing step's definition; in row 1, those of a study's cohorts.

    The ledger has conditions only as hashes, which stay if there is no `layout` or no table.
    """
    recorded = made.params[("definition", "cohorts")[row]]
    if not layout or not any(f'"{kind}:' in json.dumps(recorded) for kind in ("hmac", "sha256")):
        return recorded
    from subtype_assets.store.objects import Objects

    objects, table = Objects(layout), made.tables["definition"].hash
    is_lost = table in objects.checksums.lost
    return recorded if is_lost else json.loads(objects.frame(table)["json"][row])


def is_private(key: str) -> bool:
    return key in _MAY_NAME_PATIENTS


def withhold(key: str, value: Any, stand_in: Callable[[Any], str] = lambda part: WITHHELD) -> Any:
    """A setting's value, less any part of it that may name a patient."""
    if is_private(key) and value:
        return stand_in(value)
    if isinstance(value, dict):
        return {name: withhold(name, part, stand_in) for name, part in value.items()}
    return [withhold("", part, stand_in) for part in value] if isinstance(value, list) else value


def unplaced(cohort: dict[str, Any]) -> dict[str, Any]:
    """A cohort's definition in one spelling, less where its files lie and when they are fetched."""

    def placeless(block: dict[str, Any]) -> dict[str, Any]:
        return block | {"path": "a file"} if isinstance(block.get("path"), str) else block

    kept = {key: value for key, value in cohort.items() if key != "refresh"}
    return json.loads(canonical(kept), object_hook=placeless)
