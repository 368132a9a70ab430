"""What Dagster's UI shows of an asset. No row that belongs to a patient is among it."""

import base64
import json
import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import dagster as dg
import pandas as pd

from subtype_assets.audit.lineage import Lineage
from subtype_assets.orchestration.catalog import Asset
from subtype_assets.steps.checks import SCHEMA
from subtype_assets.steps.glossary.columns import describe_column
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Artefact, Manifest, Stored, digest
from subtype_assets.store.run import Built

# Tells whether an event shows what it now should, without making its metadata again.
SHOWN_TAG = "subtype/shown"

_PREVIEW_ROWS = {"step": 8, "stored": 8, "table": 60}
_MOST_COLUMNS = 60


@dataclass(frozen=True)
class Shown:
    """An asset with its artefact or, for a table or report, with its study's commit.

    `note` says why it is out of date, and `facts` are further metadata.
    """

    asset: Asset
    ledger: Ledger
    made: Artefact | None = None
    commit: Manifest | None = None
    note: str = ""
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def published(cls, asset: Asset, ledger: Ledger, commit: Manifest | None) -> "Shown | None":
        """As of a commit of its scope. None if that has no such result."""
        if asset.kind == "download":
            entry = ledger.latest("fetch", asset.scope) or {}
            facts = {name: entry[name] for name in ("files", "release", "checksums") if entry}
            return cls(asset, ledger, facts=facts) if entry else None
        commit = None if commit and commit.is_erased else commit
        made = commit.artefacts.get(asset.key) if commit else None
        is_there = made or (commit and asset.kind in ("table", "definition"))
        return cls(asset, ledger, made, commit) if is_there else None

    @classmethod
    def built(
        cls, asset: Asset, ledger: Ledger, made: Artefact | None, built: Built | None
    ) -> "Shown":
        facts = {"reused": not built or built.is_reused, "seconds": built and built.seconds}
        return cls(asset, ledger, made, ledger.head(asset.scope), facts=facts if made else {})

    @property
    def version(self) -> str:
        """Its data version: the hash of its content."""
        if self.made:
            return self.made.content
        return digest([piece.hash for piece in self._pieces] or self.facts.get("checksums"))

    @property
    def state(self) -> str:
        return digest([self.made and self.made.recipe, self.note])[:16]

    def metadata(self) -> dict[str, Any]:
        shown: dict[str, Any] = {"out of date": self.note} if self.note else {}
        made, is_report = self.made, self.asset.key == f"{self.asset.scope}/report"
        if self.commit and (is_report or self.asset.name in ("publish", "findings")):
            findings = self.commit.summary.get("findings", [])
            shown |= {each["question"]: "\n".join(each["answer"]) for each in findings}
        if made:
            is_latest = self.commit is self.ledger.head(self.asset.scope)  # figures are large
            shown |= _summary(made) | (self._figures(made) if is_latest else {})
        if sources := self._sources():
            shown["made from"] = _table(pd.DataFrame(sources))
        if is_report:
            shown["file"] = f"reports/{self.asset.scope.split('/')[1]}.html"
        elif self._pieces:
            shown |= self._tables()
        return shown | {name: fact for name, fact in self.facts.items() if fact is not None}

    def checks(self) -> list[dict[str, Any]]:
        """The arguments of each check's result."""
        if not (made := self.made):
            return [{"check_name": c.name, "passed": True} for c in self.asset.checks]
        objects, results = _objects_of(self.ledger), []

        def read(name: str) -> pd.DataFrame:
            return objects.frame(made.tables[name].hash) if name in made.tables else pd.DataFrame()

        for check in self.asset.checks:
            faults = _spelled_out(" ".join(check.faults(made.summary, read)))
            severity = dg.AssetCheckSeverity("ERROR" if check is SCHEMA else "WARN")
            result = {"passed": not faults, "description": faults or check.description}
            results.append(result | {"check_name": check.name, "severity": severity})
        return results

    @property
    def _pieces(self) -> list[Stored]:
        if self.asset.kind == "table" and self.commit:
            return self.commit.tables.get(self.asset.name, [])
        return list(self.made.tables.values())[:1] if self.made else []

    def _tables(self) -> dict[str, Any]:
        pieces, shown = self._pieces, dict[str, Any]()
        name = next(iter(self.made.tables)) if self.made else self.asset.name
        shown["one row"] = pieces[0].row
        # A matrix that was read the wrong way round has patients for its features.
        if pieces[0].is_view and not pieces[0].ids and self.asset.key.startswith("studies/"):
            most = _PREVIEW_ROWS[self.asset.kind]
            frame = _objects_of(self.ledger).joined([piece.hash for piece in pieces], most)
            shown["preview"] = _table(frame.head(most))
        if self.made:
            tables = self.made.tables.items()
            listed = (f"- `{n}`, {table.rows:,} rows. {table.row}" for n, table in tables)
            shown["tables"] = dg.MetadataValue.md("\n".join(listed))
            if self.asset.name != "publish" and any(table.groups for _, table in tables):
                shown["clusters"] = "Numbered by size. The assets under tables/ have the letters."
        columns = [("study", "string")] * (not self.made) + pieces[0].columns[:_MOST_COLUMNS]
        described = [dg.TableColumn(c, kind, describe_column(name, c)) for c, kind in columns]
        rows = sum(piece.rows for piece in pieces)
        return shown | {
            "dagster/row_count": rows,
            "dagster/column_schema": dg.TableSchema(described),
        }

    def _figures(self, made: Artefact) -> dict[str, Any]:
        if "figures" not in made.tables:
            return {}
        figures, images = _objects_of(self.ledger).frame(made.tables["figures"].hash), {}
        for figure in figures[figures["is_key"]].itertuples():
            source = base64.b64encode(figure.svg.encode()).decode()
            image = f"![figure](data:image/svg+xml;base64,{source})"
            images[f"figure: {figure.name}"] = dg.MetadataValue.md(image)
        return images

    def _sources(self) -> list[dict[str, Any]]:
        """Files with their checksums: its own, or all of a study's with each cohort's version."""
        owners: list[tuple[dict, list[Artefact]]] = [({}, [self.made] if self.made else [])]
        if self.asset.kind == "table" and self.commit:
            family = Lineage.of(self.ledger, self.commit).family
            owners = [
                ({"cohort": name, "version": version.summary["version"]}, [*version.own.values()])
                for name, version in family[0].cohorts.items()
            ]
            owners += [({"cohort": None, "version": None}, [*m.study.own.values()]) for m in family]
        return [
            owner | {"file": written, "sha256": source.checksum}
            for owner, artefacts in owners
            for written, source in {w: s for m in artefacts for w, s in m.sources.items()}.items()
        ]


@lru_cache(maxsize=1)
def _objects_of(ledger: Ledger) -> Objects:
    """One reader for all assets: each new one searches the ledger for its tables' checksums."""
    return Objects(ledger.layout)


def _summary(made: Artefact) -> dict[str, Any]:
    """Numbers stay numbers, which the UI plots over an asset's versions."""
    summary = json.loads(_spelled_out(json.dumps(made.summary, ensure_ascii=False)))
    return {
        name: value
        for name, value in summary.items()
        if name not in ("findings", "sections") and value is not None
        if not (isinstance(value, float) and not math.isfinite(value))
    }


def _table(frame: pd.DataFrame) -> dg.MetadataValue:
    def cell(value: Any) -> str | None:
        text = f"{value:.4g}" if isinstance(value, float) else _spelled_out(str(value))[:200]
        return None if pd.isna(value) else text

    rows = [{name: cell(value) for name, value in row.items()} for row in frame.to_dict("records")]
    schema = dg.TableSchema([dg.TableColumn(name) for name in frame])
    return dg.MetadataValue.table(list(map(dg.TableRecord, rows)), schema)


def _spelled_out(text: str) -> str:
    """Words for the placeholders that stand for clusters until the commit names them."""
    return re.sub("⟦0*([0-9]+)⟧", r"cluster \1", text)
