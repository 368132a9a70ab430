"""A cohort's last step: number its content, and publish its parts at once."""

from collections.abc import Iterable
from typing import Any

from subtype_assets.steps import tables
from subtype_assets.steps.definition import definition_rows
from subtype_assets.store.records import Artefact, digest
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, TEXT, Table

_COUNTS = ("patients", "samples", "features", "variables", "sequenced", "events")
_LEAST_KEPT = 0.9

COHORT_VERSION = Table(
    "cohort_version",
    "The cohort's current version.",
    {"version": COUNT, "patients": COUNT, "content_hash": TEXT},
    is_view=False,
)
COHORT_WARNINGS = Table(
    "cohort_warnings", "What is unusual in the cohort's files.", {"warning": TEXT}, is_view=False
)


def build(inputs: Inputs, outline: dict[str, Any], definition: dict[str, Any]) -> Result:
    """The same content keeps its number, however it was ordered, spelled or formatted."""
    contents = {part: made.content for part, made in inputs.artefacts.items() if "/" not in part}
    content_hash = digest([contents, outline])
    last = inputs.history[-1].summary if inputs.history else {}
    row = {
        "version": last.get("version", 0) + (last.get("content_hash") != content_hash),
        "patients": inputs.frame("samples", tables.SAMPLES)["patient"].nunique(),
        "content_hash": content_hash,
    }
    is_new = row["version"] != last.get("version")
    losses = _losses(inputs) if is_new and last else last.get("losses", [])
    written = {COHORT_VERSION: [row], tables.DEFINITION: definition_rows(inputs, definition)}
    if warnings := warnings_of(inputs.artefacts.values()):
        written[COHORT_WARNINGS] = {"warning": warnings}
    doubt = f"the cohort has shrunk ({'; '.join(losses)})." if is_new and losses else ""
    return Result(written, row | {"losses": losses}, doubt=doubt)


def warnings_of(artefacts: Iterable[Artefact]) -> list[str]:
    return sorted({text for made in artefacts for text in made.summary.get("warnings", ())})


def _losses(inputs: Inputs) -> list[str]:
    """Each count of the last version that has fallen by over a tenth. Cohorts seldom shrink."""
    found = []
    for key, before in inputs.history[-1].own.items():
        part = key.rpartition("/")[2]
        now = inputs.artefacts[part].summary if inputs.has(part) else {}
        for name, count in before.summary.items() if part != "version" else []:
            if name.rpartition(": ")[2] in _COUNTS and now.get(name, 0) < _LEAST_KEPT * count:
                found.append(f"{part}: {name} fell from {count:,} to {now.get(name, 0):,}")
    return found
