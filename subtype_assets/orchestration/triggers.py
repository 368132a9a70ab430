"""The sensor and the schedules. Each asks for one run of the job `refresh`, over chosen assets."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import dagster as dg

from subtype_assets.orchestration.assets import Names
from subtype_assets.orchestration.catalog import INDEX, Asset, assets_of, shape_of
from subtype_assets.orchestration.resources import FETCH_TAG, REASON_TAG
from subtype_assets.orchestration.sync import Sync
from subtype_assets.runtime.debounce import change_times, changed_at, is_recent
from subtype_assets.runtime.staleness import Staleness, find_stale
from subtype_assets.store.graph import Graph
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import digest, scope_of

_TICK_SECONDS = 5
_WORK_SECONDS = 40  # a tick may take 60


def make_sensor(
    layout: Layout, names: Names, loaded: dict[str, Asset], graph: Graph, job: Any
) -> dg.SensorDefinition:
    loaded_shape = shape_of(loaded, graph)

    @dg.sensor(
        name=names.name("files_changed"),
        job=job,
        minimum_interval_seconds=_TICK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Marks what a new, edited or removed file affects, and then refreshes it.",
    )
    def files_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if layout.is_locked():
            return dg.SkipReason("A command is at work on the lake.")
        memory = {"seen": "", "reloaded": "", "asked": {}} | json.loads(context.cursor or "{}")
        try:
            return tick(context, memory)
        finally:
            context.update_cursor(json.dumps(memory))

    def tick(context: dg.SensorEvaluationContext, memory: Any) -> dg.RunRequest | dg.SkipReason:
        with layout.turn("sync"):
            found = find_stale(layout)
            causes, unsettled = _causes(found, context.last_sensor_start_time)
            shape = shape_of(assets_of(found.graph, found.ledger), found.graph)
            runs = context.instance.get_run_records(limit=1, order_by="update_timestamp")
            ran = [[r.dagster_run.run_id, r.dagster_run.status.value] for r in runs]
            seen = digest([causes, unsettled, shape, loaded_shape, len(found.ledger.listing), ran])
            idle = (
                f"Waiting for the files of {', '.join(unsettled)}."
                if unsettled
                else "Nothing is due."
            )
            if seen == memory["seen"]:
                return dg.SkipReason(idle)
            sync = Sync(context.instance, names, found)
            if not sync.apply(_WORK_SECONDS):
                return dg.SkipReason("Reading the lake's history from its ledger.")
        # Once only, since a server may not be able to. Its runs then build what it does not show.
        if shape != loaded_shape and memory["reloaded"] != shape + loaded_shape:
            memory["reloaded"] = shape + loaded_shape
            with suppress(Exception):
                # The public way goes through the webserver, which may be behind a login.
                context.code_location_origin.create_client().reload_code(_WORK_SECONDS)  # type: ignore[union-attr]
                return dg.SkipReason("The lake's graph has changed, and was loaded again.")
        # What a failure blocks is due again once that is mended, be it by hand.
        unblocked = causes.keys() - found.blocked
        asked = {scope: cause for scope, cause in memory["asked"].items() if scope in unblocked}
        waiting = _following(found.graph, sync.running) | {*unsettled} | found.blocked
        due = {
            s: cause for s, cause in causes.items() if asked.get(s) != cause and s not in waiting
        }
        memory.update(
            seen=seen, asked=asked | due, reloaded=memory["reloaded"] * (shape != loaded_shape)
        )
        if not due:
            return dg.SkipReason(idle)
        stale = {entry.asset for entry in found.stale if scope_of(entry.asset) in due}
        keys = stale | {f"{scope}/definition" for scope in due if scope not in found.removed}
        keys |= {
            key
            for s in due.keys() & found.graph.problems
            for key in sync.assets[f"{s}/definition"].deps
        }
        keys |= {a.key for a in loaded.values() if a.kind == "table" and a.deps[0] in keys}
        if any(s in found.removed or f"{s}/definition" not in loaded for s in due):
            keys.add(INDEX)
        selection = [
            names.key(a.key) for a in loaded.values() if a.key in keys and a.kind != "stored"
        ]
        return dg.RunRequest(asset_selection=selection, tags={REASON_TAG: "A file changed"})

    return files_changed


def _causes(found: Staleness, started: float | None) -> tuple[dict[str, str], list[str]]:
    """For each scope that is behind, a hash of why; and the scopes whose files may be growing.

    A run's progress does not change the hash, so one that fails or is stopped is not repeated
    until a file is touched, or the sensor or `subtype ui` is started again.
    """
    graph, layout = found.graph, found.ledger.layout
    times = change_times(layout, graph)
    # An editor may save a file by removing it first.
    times |= {scope: changed_at(layout.root / scope.split("/")[0]) for scope in found.removed}
    recent = _following(graph, (scope for scope, moment in times.items() if is_recent(moment)))
    faults = {graph.problems[scope] for scope in recent & graph.problems.keys()}
    recent |= {scope for scope, fault in graph.problems.items() if fault in faults}
    causes = {}
    for scope in {*(scope_of(entry.asset) for entry in found.stale), *found.removed}:
        keys = graph.upstream(graph.head(scope)) if scope in graph.scopes else [scope]
        nodes = [[n.key, n.params, n.code] for key in keys if (n := graph.nodes.get(key))]
        touched = {owner: times.get(owner) for owner in map(scope_of, keys)}
        causes[scope] = digest([nodes, touched, started, os.environ.get("SUBTYPE_UI_STARTED")])
    causes |= {scope: digest([fault, times.get(scope)]) for scope, fault in graph.problems.items()}
    return causes, sorted(recent)


def _following(graph: Graph, scopes: Iterable[str]) -> set[str]:
    """These scopes, and those that use them."""
    given = set(scopes)
    keys = {key for key, node in graph.nodes.items() if node.scope in given}
    return given | set(map(scope_of, graph.downstream(keys)))


def make_schedule(
    scope: str, names: Names, assets: dict[str, Asset], graph: Graph, job: Any
) -> dg.ScheduleDefinition:
    """For a cohort with `refresh`: download its source, if it has one, and build what follows."""
    name, scopes = scope.split("/")[1], _following(graph, [scope])
    chosen = [names.key(a.key) for a in assets.values() if a.scope in scopes and a.kind != "stored"]
    tags = {REASON_TAG: f"The schedule of {name}", FETCH_TAG: "again"}
    return dg.ScheduleDefinition(
        name=names.name(f"refresh_{name}"),
        job=job,
        cron_schedule=graph.schedules[scope].strip(),
        execution_fn=lambda context: dg.RunRequest(asset_selection=chosen, tags=tags),
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Brings {name}, and the studies that use it, up to date.",
    )
