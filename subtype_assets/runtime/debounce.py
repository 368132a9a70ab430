"""Whether a lake's files may still be being written."""

import time
from contextlib import suppress
from pathlib import Path

from subtype_assets.folders import files_in
from subtype_assets.steps.graph.catalogue import definitions_in
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store.graph import Graph
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger

SETTLE_SECONDS = 10


def change_times(layout: Layout, graph: Graph) -> dict[str, float]:
    """When the YAML file of each scope, or a file that it names, was last touched."""
    times = {}
    for folder in (layout.cohorts, layout.studies):
        for name, path in definitions_in(folder).items():
            scope = f"{folder.name}/{name}"
            if scope in graph.scopes or scope in graph.problems:
                named = {p for node in graph.scopes.get(scope, []) for p in node.files.values()}
                inner = [file for p in named if p.is_dir() for file in files_in(p)]
                times[scope] = max(map(changed_at, [path, *named, *inner]))
    return times


def changed_at(path: Path) -> float:
    """A copy can be given its original's modification time, but not its ctime."""
    with suppress(OSError):
        stat = path.stat()
        return stat.st_ctime if stat.st_mtime > time.time() else max(stat.st_ctime, stat.st_mtime)
    return 0.0


def wait_for_files(layout: Layout, scope: str) -> None:
    graph = build_graph(layout, Ledger(layout), [scope])
    while any(map(is_recent, change_times(layout, graph).values())):
        time.sleep(1)


def is_recent(moment: float) -> bool:
    return abs(time.time() - moment) < SETTLE_SECONDS
