"""The lineage as boxes and arrows, from the cohorts at the top to the report."""

from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from textwrap import wrap

import networkx as nx

from subtype_assets.audit.lineage import Lineage

WIDTH, BOX_WIDTH, BOX_HEIGHT = 920, 120, 34

_PER_ROW, _ROW_HEIGHT, _LETTERS = 7, 66, 19


@dataclass(frozen=True)
class Box:
    """`x` is its centre and `y` its top."""

    lines: list[str]
    assets: list[str]
    has_outcome: bool
    x: float
    y: float


@dataclass(frozen=True)
class Diagram:
    boxes: list[Box]
    arrows: list[tuple[Box, Box]]
    height: int


def draw(lineage: Lineage) -> Diagram:
    """Like assets share a box, and an arrow that a longer path implies is left out."""
    members: dict[tuple[str, int], list[str]] = {}
    for key in lineage.artefacts:
        if not (key.startswith("cohorts/") and key.endswith("/version")):
            members.setdefault(_group(lineage, key), []).append(key)
    group_of = {key: group for group, keys in members.items() for key in keys}
    graph = nx.DiGraph()
    graph.add_nodes_from(members)
    for key, group in group_of.items():
        sources = {group_of[source] for source in lineage.edges[key] if source in group_of}
        graph.add_edges_from((source, group) for source in sources - {group})
    graph = nx.transitive_reduction(graph)
    boxes: dict[tuple[str, int], Box] = {}
    for number, row in enumerate(_rows(graph)):
        row.sort(key=lambda g: fmean([boxes[p].x for p in graph.predecessors(g)] or [WIDTH]))
        for place, group in enumerate(row):
            keys = members[group]
            has_outcome = any("outcome" in lineage.artefacts[key].marks for key in keys)
            x, y = (place + 0.5) * WIDTH / len(row), 4 + number * _ROW_HEIGHT
            boxes[group] = Box(_label(group[0], keys), keys, has_outcome, round(x, 1), y)
    arrows = [(boxes[start], boxes[end]) for start, end in sorted(graph.edges)]
    height = max(box.y for box in boxes.values()) + BOX_HEIGHT + 4
    return Diagram(list(boxes.values()), arrows, int(height))


def _group(lineage: Lineage, key: str) -> tuple[str, int]:
    """Cohorts by role, with their outcomes apart; a study's assets by folder and depth."""
    kind, name, part, *_ = key.split("/")
    if kind == "cohorts":
        return f"{lineage.roles[name]} {'endpoints' if part == 'endpoints' else 'cohorts'}", 0
    return part, lineage.depths[key]


def _rows(graph: nx.DiGraph) -> list[list[tuple[str, int]]]:
    """A cohort's box lies just above the first step that reads it."""
    levels = {g: n for n, layer in enumerate(nx.topological_generations(graph)) for g in layer}
    for group in graph:
        if not graph.in_degree(group):
            levels[group] = min((levels[g] for g in graph.successors(group)), default=1) - 1
    rows = []
    for _, layer in groupby(sorted(graph, key=lambda g: (levels[g], g)), levels.__getitem__):
        groups = list(layer)
        count = -(-len(groups) // _PER_ROW)
        rows += [groups[start::count] for start in range(count)]
    return rows


def _label(name: str, keys: list[str]) -> list[str]:
    if keys[0].startswith("cohorts/"):
        text = f"{name} ({len({key.split('/')[1] for key in keys})})"
    else:
        text = f"{name} ({len(keys)})" if len(keys) > 1 else keys[0].split("/", 2)[2]
    return wrap(text.replace("/", "/ "), _LETTERS, max_lines=2, placeholder="…")
