"""The lineage as a staircase of boxes, in which no line passes behind a box.

Each box that feeds others drops a line, and the boxes below start to the right of it.
"""

from dataclasses import dataclass, field

import networkx as nx

from subtype_assets.audit.lineage import Lineage

_ROW, _LANE, _LETTER = 28, 22, 7.6

BoxKey = tuple[str, int]


@dataclass(frozen=True)
class Box:
    """`x` is its left edge, `y` its middle, and `inputs` the boxes whose lines lead into it."""

    label: str
    assets: list[str]
    has_outcome: bool
    x: int
    y: int
    inputs: list["Box"] = field(repr=False)

    @property
    def width(self) -> int:
        return int(len(self.label) * _LETTER) + 18

    @property
    def right(self) -> int:
        return self.x + self.width


def draw(lineage: Lineage) -> list[Box]:
    """Like assets share a box, and a line that a longer path implies is left out."""
    members: dict[BoxKey, list[str]] = {}
    for key in lineage.artefacts:
        is_version = key.startswith("cohorts/") and key.endswith("/version")
        is_head = any(key == member.study.head for member in lineage.family)
        if not (is_version or is_head or key == f"{lineage.study.scope}/report"):
            members.setdefault(_group(lineage, key), []).append(key)
    group_of = {key: group for group, keys in members.items() for key in keys}
    graph = nx.DiGraph()
    graph.add_nodes_from(members)
    for key, group in group_of.items():
        sources = {group_of[source] for source in lineage.edges[key] if source in group_of}
        graph.add_edges_from((source, group) for source in sources - {group})
    graph = nx.transitive_reduction(graph)
    boxes: dict[BoxKey, Box] = {}
    x = 2
    for row, group in enumerate(_in_order(graph)):
        keys = members[group]
        has_outcome = any("outcome" in lineage.artefacts[key].marks for key in keys)
        inputs = [boxes[source] for source in sorted(graph.predecessors(group))]
        boxes[group] = Box(_label(group[0], keys), keys, has_outcome, x, 14 + row * _ROW, inputs)
        x += _LANE * bool(graph.out_degree(group))
    return list(boxes.values())


def _group(lineage: Lineage, key: str) -> BoxKey:
    """Cohorts by role, with their outcomes apart; a study's assets by folder and depth."""
    kind, name, part, *_ = key.split("/")
    if kind == "cohorts":
        return (
            f"{lineage.family[0].roles[name]} {'endpoints' if part == 'endpoints' else 'cohorts'}",
            0,
        )
    if name != lineage.study.name:
        has_outcome = "outcome" in lineage.artefacts[key].marks
        return f"study {name}{', with outcomes' * has_outcome}", 0
    return part, lineage.depths[key]


def _in_order(graph: nx.DiGraph) -> list[BoxKey]:
    """By depth; but a cohort's box lies just above the first step that reads it."""
    levels = {g: n for n, layer in enumerate(nx.topological_generations(graph)) for g in layer}
    for group in graph:
        if not graph.in_degree(group):
            levels[group] = min((levels[g] for g in graph.successors(group)), default=1) - 1
    return sorted(graph, key=lambda group: (levels[group], bool(graph.out_degree(group)), group))


def _label(name: str, keys: list[str]) -> str:
    if keys[0].startswith("cohorts/"):
        return f"{name} ({len({key.split('/')[1] for key in keys})})"
    return f"{name} ({len(keys)})" if len(keys) > 1 else keys[0].split("/", 2)[2]
