"""A lake's assets as plain data: its steps, and what stands before and after them."""

import re
from dataclasses import dataclass
from typing import Literal

from subtype_assets.runtime.downloads import sources_of
from subtype_assets.steps.checks import Check, checks_of
from subtype_assets.steps.sql_views import FIXED_VIEWS
from subtype_assets.store.graph import Graph
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import Manifest, digest, scope_of

INDEX = "reports/index"

_DESCRIPTIONS = {
    "index": "The list of reports. It also takes in cohorts and studies that came or went since "
    "the definitions were loaded.",
    "download": "The files of the cohort's `source`, as they were last downloaded.",
    "definition": "The YAML file, and the files that it names.",
    "stored": "A stored result, as it was last published.",
    "table": "A published table, which loads as a DataFrame. Its metadata has its first rows, "
    "unless they are patients', and the files that it was made from.",
}


@dataclass(frozen=True)
class Asset:
    """`stored` is a result that is shown but cannot be built: pinned, or a faulty scope's last."""

    key: str
    kind: Literal["index", "download", "definition", "step", "stored", "table"]
    deps: tuple[str, ...] = ()
    stage: str = ""
    told: str = ""
    step: str = ""
    loaded: tuple[str, ...] = ()  # for the index: the scopes that have assets beside it

    @property
    def scope(self) -> str:
        return scope_of(self.key)

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def checks(self) -> list[Check]:
        return checks_of(self.step) if self.step else []

    @property
    def description(self) -> str:
        return self.told or _DESCRIPTIONS[self.kind]


def assets_of(graph: Graph, ledger: Ledger) -> dict[str, Asset]:
    """Each after those that it is made from. A faulty file leaves the last results in view."""
    downloads = {f"cohorts/{n}": f"cohorts/{n}/download" for n in sources_of(ledger.layout)}
    awaited = tuple(key for scope, key in downloads.items() if scope in graph.problems)
    used = {key for node in graph.nodes.values() for key in node.inputs.values()}
    scopes = (*graph.scopes, *graph.problems)
    found = [
        Asset(INDEX, "index", loaded=scopes),
        *(Asset(key, "download") for key in downloads.values()),
    ]
    found += [Asset(key, "stored") for key in graph.pinned if key in used]
    for scope in scopes:
        definition, head = f"{scope}/definition", ledger.head(scope)
        is_study, problem = scope.startswith("studies/"), graph.problems.get(scope)
        own = (downloads[scope],) if scope in downloads else ()
        told = f"This cannot be built:\n\n    {problem}" if problem else ""
        deps = awaited if problem and is_study else own
        found.append(Asset(definition, "definition", deps, "0_definition" * is_study, told))
        for node in graph.scopes.get(scope, []):
            deps = (definition, *dict.fromkeys(node.inputs.values()))
            found.append(Asset(node.key, "step", deps, node.stage, node.description, node.step))
        for key in head.own if problem and head else []:
            found.append(Asset(key, "stored", tuple(dict.fromkeys(head.edges[key].values()))))  # type: ignore[union-attr]
        for name in tables_of(head) if is_study else []:
            deps = (definition if problem else graph.head(scope),)
            rows = [piece.row for piece in head.tables.get(name, [])[:1]] if head else []
            told = "".join(f"One row: {row}\n\n" for row in rows) + _DESCRIPTIONS["table"]
            found.append(Asset(f"{scope}/tables/{name}", "table", deps, "8_tables", told))
    return {asset.key: asset for asset in found}


def tables_of(head: Manifest | None) -> list[str]:
    """Those that every study has from the start, and any other that this one has published."""
    always = [name for name, columns in FIXED_VIEWS.items() if "study TEXT" in columns]
    pieces = head.tables.items() if head else []
    return sorted({*always, *(n for n, (t, *_) in pieces if t.is_view and not t.is_matrix)})


def shape_of(assets: dict[str, Asset], graph: Graph) -> str:
    """A hash of all that Dagster's definitions hold."""
    return digest([list(map(vars, assets.values())), graph.schedules])


def identifier(*parts: str) -> str:
    """A name that Dagster accepts for an op or a job, different for different parts."""
    name = "/".join(parts)
    plain = name.replace("/", "__")
    if re.fullmatch(r"[A-Za-z0-9]+([_/][A-Za-z0-9]+)*", name):
        return plain
    return f"{re.sub(r'[^A-Za-z0-9_]', '_', plain)}_{digest(name)[:6]}"
