"""Bringing a lake up to date: plan, materialise what is stale, and plan again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

from subtype_assets.errors import RunError
from subtype_assets.steps.graph.lake import build_graph, removed_scopes
from subtype_assets.store.graph import Graph
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.planner import Planner, Stale
from subtype_assets.store.records import scope_of

if TYPE_CHECKING:
    from subtype_assets.store.run import Run

Progress = Callable[[str], None]

_MOST_WAVES = 20


@dataclass
class Refresh:
    """What a run did. `number` is None if there was nothing to do.

    Attributes
    ----------
    studies
        The studies asked for that are now up to date.
    problems
        One message for each thing that failed.
    """

    number: int | None = None
    built: list[str] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)
    studies: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def refresh(
    layout: Layout,
    names: Sequence[str],
    reason: str | None,
    scheduler: str | None,
    progress: Progress,
) -> Refresh:
    """Build what is out of date in these studies or cohorts (default: all)."""
    ledger = Ledger(layout)
    graph = build_graph(layout, ledger, names)
    stale = Planner(layout, graph, ledger).plan()
    if stale:  # settings that only the methods can check, before anything is written
        graph = build_graph(layout, ledger, names, checks_methods=True)
        stale = Planner(layout, graph, ledger).plan()
    if not stale and (names or not removed_scopes(layout, ledger)):
        return _outcome(graph, stale, None)

    from subtype_assets.orchestration.cluster import fan_out_to
    from subtype_assets.orchestration.instance import open_instance
    from subtype_assets.orchestration.materialise import materialise
    from subtype_assets.report.index import write_index
    from subtype_assets.store.run import Run

    with (
        fan_out_to(layout, scheduler),
        layout.lock(lambda: progress("waiting for another run")),
        open_instance(layout) as instance,
    ):
        run = Run(layout, graph, reason, on_step=progress)
        for scope in [] if names else removed_scopes(layout, run.ledger):
            run.retire(scope)
            write_index(layout, run.ledger)
        for wave in count(1):
            failed = {scope_of(key) for key in run.failures}
            graph = build_graph(layout, run.ledger, names, failed, checks_methods=True)
            run.replan(graph)
            stale = run.planner.plan()
            if not (keys := _next_wave(run, stale)):
                break
            if wave > _MOST_WAVES:
                raise RunError("The lake's files keep changing. Run again once they have settled.")
            materialise(run, keys, instance)
    return _outcome(graph, stale, run)


def survey(layout: Layout, names: Sequence[str]) -> tuple[list[Stale], list[str]]:
    """What is stale, and what is wrong: faulty files, and failures that nothing has changed."""
    ledger = Ledger(layout)
    graph = build_graph(layout, ledger, names)
    planner = Planner(layout, graph, ledger)
    stale = planner.plan()
    failures = filter(None, (planner.failure(e.asset) for e in stale if e.action == "build"))
    return stale, list(dict.fromkeys([*graph.problems.values(), *failures]))


def _next_wave(run: "Run", stale: list[Stale]) -> list[str]:
    """The assets to materialise next: none that a failure blocks, and gates before the rest.

    Dagster visits every selected asset, which takes time even when the result is reused. So a
    refresh builds the gates first, and then selects only what they really changed.
    """
    graph = run.planner.graph
    settled = graph.downstream(set(run.failures))
    settled |= {entry.asset for entry in stale if entry.action == "reuse"} & run.built.keys()
    keys = [entry.asset for entry in stale if entry.asset not in settled]
    late = graph.downstream({key for key in keys if not graph.nodes[key].is_gate})
    gates = [key for key in keys if key not in late]
    may_be_spared = any(entry.action == "wait" and entry.asset in late for entry in stale)
    return gates if gates and may_be_spared else keys


def _outcome(graph: Graph, stale: list[Stale], run: "Run | None") -> Refresh:
    behind = {scope_of(entry.asset) for entry in stale}
    current = [scope for scope in graph.scopes if scope not in behind]
    outcome = Refresh(
        studies=[scope.split("/")[1] for scope in current if scope.startswith("studies/")],
        problems=list(dict.fromkeys(graph.problems.values())),
    )
    if run and (run.built or run.failures):
        outcome.number = run.number
        outcome.built = [key for key, built in run.built.items() if not built.is_reused]
        outcome.reused = [key for key, built in run.built.items() if built.is_reused]
        by_cause = {text.partition(": ")[2]: text for text in reversed(run.failures.values())}
        outcome.problems += reversed(by_cause.values())
    return outcome
