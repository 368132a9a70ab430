"""What Dagster's UI shows of an artefact. No row that belongs to a patient is among it."""

import base64
import json
import math
import re
from typing import Any

import dagster as dg

from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Artefact, Stored
from subtype_assets.store.run import Built

_PREVIEW_ROWS = 8
_MOST_COLUMNS = 60


def describe(built: Built, objects: Objects) -> dict[str, Any]:
    """Key figures, the summary, a preview and the first table's schema, in the order shown."""
    made = built.artefact
    first = next(iter(made.tables.values()))
    metadata = _figures(made, objects) | _summary(made)
    # A matrix that was read the wrong way round has patients for its features.
    is_raw = made.step.startswith("subtype_assets.steps.cohorts.parts:")
    shown = [table for table in made.tables.values() if table.is_view and not table.ids]
    if shown and not is_raw:
        metadata["preview"] = _preview(shown[0], objects)
    if not made.files and any(table.groups for table in made.tables.values()):
        metadata["clusters"] = "Numbered by size. The study's report gives each its letter."
    return metadata | {
        "reused": built.is_reused,
        "seconds": built.seconds,
        "tables": dg.MetadataValue.md(
            "\n".join(f"- `{name}`, {t.rows:,} rows. {t.row}" for name, t in made.tables.items())
        ),
        "dagster/row_count": first.rows,
        "dagster/column_schema": dg.TableSchema(
            [dg.TableColumn(name, kind) for name, kind in first.columns[:_MOST_COLUMNS]]
        ),
    }


def _figures(made: Artefact, objects: Objects) -> dict[str, Any]:
    if "figures" not in made.tables:
        return {}
    images = {}
    for figure in objects.arrow(made.tables["figures"].hash).to_pylist():
        if figure["is_key"]:
            source = base64.b64encode(figure["svg"].encode()).decode()
            image = f"![figure](data:image/svg+xml;base64,{source})"
            images[f"figure: {figure['name']}"] = dg.MetadataValue.md(image)
    return images


def _summary(made: Artefact) -> dict[str, Any]:
    """Numbers stay numbers, which the UI plots over an asset's versions."""
    summary = json.loads(_spelled_out(json.dumps(made.summary, ensure_ascii=False)))
    for finding in summary.pop("findings", []):
        summary[finding["question"]] = " ".join(finding["answer"])
    return {
        name: value
        for name, value in summary.items()
        if value is not None and not (isinstance(value, float) and not math.isfinite(value))
    }


def _preview(table: Stored, objects: Objects) -> dg.MetadataValue:
    rows = objects.arrow(table.hash).slice(0, _PREVIEW_ROWS).to_pylist()
    return dg.MetadataValue.table(
        [dg.TableRecord({name: _short(value) for name, value in row.items()}) for row in rows],
        dg.TableSchema([dg.TableColumn(name, kind) for name, kind in table.columns]),
    )


def _short(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if value is None or isinstance(value, int) else _spelled_out(str(value))[:80]


def _spelled_out(text: str) -> str:
    """Words for the placeholders that stand for clusters until the commit names them."""
    return re.sub("⟦0*([0-9]+)⟧", r"cluster \1", text)
