"""What is out of date and what is wrong, found without building anything."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from subtype_assets.steps.graph.lake import build_graph, removed_scopes
from subtype_assets.store.graph import Graph
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.planner import Planner, Stale
from subtype_assets.store.records import scope_of

# The scopes that Dagster was last told are out of date, in a file of the store.
MARKED = "marked.json"


@dataclass(frozen=True)
class Staleness:
    """`failures` holds the message of each asset that failed with exactly its present inputs."""

    graph: Graph
    ledger: Ledger
    stale: list[Stale]
    failures: dict[str, str]
    removed: list[str]

    @cached_property
    def blocked(self) -> set[str]:
        """The scopes that those failures keep from being built."""
        return set(map(scope_of, self.graph.downstream(set(self.failures))))


def find_stale(
    layout: Layout,
    names: Sequence[str] = (),
    failed: Collection[str] = (),
    checks_methods: bool = False,
    plan_only: bool = False,
) -> Staleness:
    """A study that validates in a failing cohort is judged as a run would leave it."""
    ledger = Ledger(layout)
    graph = build_graph(layout, ledger, names, failed, checks_methods, plan_only)
    planner = Planner(layout, graph, ledger)
    stale = planner.plan()
    tried = {e.asset: planner.failure(e.asset) for e in stale if e.action == "build"}
    failures = {key: message for key, message in tried.items() if message}
    failing = {scope_of(key) for key in failures if key.startswith("cohorts/")}
    if failing and not failed:
        return find_stale(layout, names, failing, checks_methods, plan_only)
    return Staleness(graph, ledger, stale, failures, removed_scopes(layout, ledger, names))


def distinct(messages: Collection[str]) -> list[str]:
    """The first message for each cause: one faulty file can fail several of a cohort's parts."""
    by_cause: dict[str, str] = {}
    for text in messages:
        by_cause.setdefault(scope_of(text) + text.partition(": ")[2], text)
    return list(by_cause.values())
