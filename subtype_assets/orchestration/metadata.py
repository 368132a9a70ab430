"""What Dagster's UI shows of an artefact. No row that belongs to a patient is among it."""

import base64
import json
import math
import re
from typing import Any

import dagster as dg

from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Stored
from subtype_assets.store.run import Built

_PREVIEW_ROWS = 8
_MOST_COLUMNS = 60


def describe(built: Built, objects: Objects) -> dict[str, Any]:
    """Summary figures, the first table's schema, a preview, and the report's key figures."""
    made = built.artefact
    first = next(iter(made.tables.values()))
    summary = json.loads(_spelled_out(json.dumps(made.summary, ensure_ascii=False)))
    metadata: dict[str, Any] = {
        name: value
        for name, value in summary.items()
        if not (isinstance(value, float) and not math.isfinite(value)) and value is not None
    }
    metadata |= {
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
    if shown := next((t for t in made.tables.values() if t.is_view and not t.ids), None):
        metadata["preview"] = _preview(shown, objects)
    if not made.files and any(table.groups for table in made.tables.values()):
        metadata["clusters"] = "Numbered by size. The study's report gives each its letter."
    if "figures" in made.tables:
        for figure in objects.arrow(made.tables["figures"].hash).to_pylist():
            if figure["is_key"]:
                source = base64.b64encode(figure["svg"].encode()).decode()
                image = f"![{figure['name']}](data:image/svg+xml;base64,{source})"
                metadata[f"figure: {figure['name']}"] = dg.MetadataValue.md(image)
    return metadata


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
