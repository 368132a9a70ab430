"""Bringing a lake up to date: plan, materialise what is stale, and plan again."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

from subtype_assets.audit.erasure.purge import finish_erasures
from subtype_assets.errors import RunError
from subtype_assets.runtime.downloads import fetch_sources
from subtype_assets.runtime.staleness import MARKED, distinct
from subtype_assets.steps.graph.lake import build_graph, removed_scopes
from subtype_assets.store.graph import Graph
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.planner import Planner, Stale
from subtype_assets.store.records import scope_of

if TYPE_CHECKING:
    from dagster import DagsterInstance

    from subtype_assets.store.run import Run

Progress = Callable[[str], None]

_MOST_ROUNDS = 20


@dataclass(frozen=True)
class Request:
    """What to bring up to date.

    Attributes
    ----------
    names
        Studies or cohorts, as NAME, studies/NAME or cohorts/NAME. Default: all.
    fetch
        The cohorts, or the studies whose cohorts, are downloaded again first. A source that was
        never downloaded always is.
    instance
        Where Dagster records the run. Default: see `open_instance`.
    plan_only
        Whether the studies leave their validation cohorts unread. Nothing is downloaded then.
    """

    names: Sequence[str] = ()
    fetch: Sequence[str] = ()
    reason: str | None = None
    scheduler: str | None = None
    instance: "DagsterInstance | None" = None
    plan_only: bool = False


@dataclass
class Refresh:
    """What a run did. `number` is None if there was nothing to do.

    Attributes
    ----------
    studies
        The studies asked for that are now up to date.
    retired
        The scopes whose YAML file is gone, and which have left the current results.
    problems
        One message for each thing that failed.
    accepted
        What would have stopped an automatic run.
    """

    number: int | None = None
    built: list[str] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)
    studies: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)


def refresh(layout: Layout, request: Request, progress: Progress) -> Refresh:
    """Fetch, and then build what is out of date. With nothing to do, Dagster is not imported."""
    finish_erasures(layout)
    names = request.names
    unfetched = fetch_sources(layout, request.fetch) if request.fetch else []
    if not (unfetched or request.plan_only):
        wanted = [name.rpartition("/")[2] for name in names]
        unfetched = fetch_sources(layout, wanted, only_missing=True)
    ledger = Ledger(layout)
    graph = build_graph(layout, ledger, names, plan_only=request.plan_only)
    stale = Planner(layout, graph, ledger).plan()
    # Settings that only the methods can check, before anything is written. That imports them.
    checks_methods = any(entry.reason.startswith(("new", "settings")) for entry in stale)
    if checks_methods:
        graph = build_graph(layout, ledger, names, checks_methods=True, plan_only=request.plan_only)
        stale = Planner(layout, graph, ledger).plan()
    if stale or removed_scopes(layout, ledger, names) or _is_shown_wrongly(layout, graph):
        outcome = _build(layout, request, graph, checks_methods, progress)
    else:
        outcome = _outcome(graph, stale)
    outcome.problems[:0] = unfetched
    return outcome


def _build(
    layout: Layout, request: Request, graph: Graph, checks_methods: bool, progress: Progress
) -> Refresh:
    from subtype_assets.orchestration.command import command
    from subtype_assets.report.index import write_index
    from subtype_assets.runtime.cluster import fan_out_to
    from subtype_assets.store.run import Run

    with (
        fan_out_to(layout, request.scheduler),
        layout.lock(lambda: progress("waiting for another run")),
        command(run := Run(layout, graph, request.reason, progress), request.instance) as dagster,
    ):
        retired = removed_scopes(layout, run.ledger, request.names)
        for scope in retired:
            run.retire(scope)
            write_index(layout)
        for turn in count(1):
            failed = set(map(scope_of, run.failures))
            manner = failed, checks_methods, request.plan_only
            run.replan(build_graph(layout, run.ledger, request.names, *manner))
            stale = run.planner.plan()
            if not (keys := _next_round(run, stale)):
                break
            if turn > _MOST_ROUNDS:
                raise RunError("The lake's files keep changing. Run again once they have settled.")
            dagster.execute(keys)
    outcome = _outcome(run.planner.graph, stale)
    outcome.number = run.number if run.built or run.failures or retired else None
    outcome.built = [key for key, built in run.built.items() if not built.is_reused]
    outcome.reused = [key for key, built in run.built.items() if built.is_reused]
    outcome.retired, outcome.accepted = retired, run.accepted
    outcome.problems += distinct(run.failures.values())
    return outcome


def _is_shown_wrongly(layout: Layout, graph: Graph) -> bool:
    """With nothing to build: whether Dagster's marks differ, as they do once an edit is undone."""
    if not (path := layout.store / MARKED).is_file():
        return False
    return {*json.loads(path.read_bytes())} & {*graph.scopes, *graph.problems} != {*graph.problems}


def _next_round(run: "Run", stale: list[Stale]) -> list[str]:
    """The assets to materialise next: none that a failure blocks, and `builds_first` ones first.

    Dagster visits every selected asset, which takes time even when the result is reused. So a
    refresh builds those first, and then selects only what they really changed.
    """
    graph = run.planner.graph
    settled = graph.downstream(set(run.failures))
    settled |= {entry.asset for entry in stale if entry.action == "reuse"} & run.built.keys()
    keys = [entry.asset for entry in stale if entry.asset not in settled]
    late = graph.downstream({key for key in keys if not graph.nodes[key].builds_first})
    early = [key for key in keys if key not in late]
    may_be_spared = any(entry.action == "wait" and entry.asset in late for entry in stale)
    return early if early and may_be_spared else keys


def _outcome(graph: Graph, stale: list[Stale]) -> Refresh:
    behind = {scope_of(entry.asset) for entry in stale}
    current = [scope for scope in graph.scopes if scope not in behind]
    return Refresh(
        studies=[scope.split("/")[1] for scope in current if scope.startswith("studies/")],
        problems=list(dict.fromkeys(graph.problems.values())),
    )
