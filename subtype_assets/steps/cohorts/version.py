"""A cohort's last step: number its content, and publish its parts at once."""

import json
from typing import Any

from subtype_assets.steps import tables
from subtype_assets.store.records import digest
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, TEXT, Table

COHORT_VERSION = Table(
    "cohort_version",
    "The cohort's current version.",
    {"version": COUNT, "patients": COUNT, "content_hash": TEXT},
    is_view=False,
)


def build(inputs: Inputs, outline: dict[str, Any], definition: dict[str, Any]) -> Result:
    """The same content keeps its number, however it was ordered, spelled or formatted."""
    contents = {part: made.content for part, made in inputs.artefacts.items()}
    content_hash = digest([contents, outline])
    last = inputs.history[-1].summary if inputs.history else {}
    row = {
        "version": last.get("version", 0) + (last.get("content_hash") != content_hash),
        "patients": inputs.frame("samples", tables.SAMPLES)["patient"].nunique(),
        "content_hash": content_hash,
    }
    return Result(
        {COHORT_VERSION: [row], tables.DEFINITION: {"json": [json.dumps(definition)]}}, row
    )
