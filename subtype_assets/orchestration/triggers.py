"""The `refresh` job, and the sensor and schedules that launch it.

The job does what `subtype run` does, planning as it goes. So it never rests on the definitions
that were loaded, and each of its waves of assets is a Dagster run of its own.
"""

import json
import time
from collections.abc import Sequence
from typing import Any

import dagster as dg
from dagster._core.remote_origin import GrpcServerCodeLocationOrigin

from subtype_assets.errors import SubtypeError
from subtype_assets.orchestration.assets import identifier
from subtype_assets.orchestration.materialise import show_problems
from subtype_assets.orchestration.refresh import Request, refresh
from subtype_assets.orchestration.watch import Memory, Watch
from subtype_assets.store.graph import Graph
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import digest, scope_of

_TICK_SECONDS = 5
_RELOAD_SECONDS = 50  # a tick may take 60


def make_job(layout: Layout) -> dg.JobDefinition:
    @dg.op(
        config_schema={
            "names": dg.Field([str], default_value=[], description="Default: the whole lake."),
            "fetch": dg.Field([str], default_value=[], description="Cohorts to download first."),
            "reason": dg.Field(str, default_value="Launched in Dagster's UI"),
        }
    )
    def build_what_is_stale(context: dg.OpExecutionContext) -> None:
        request = Request(**context.op_config, waits_for_files=True)
        try:
            done = refresh(layout, request, context.log.debug)
        except SubtypeError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        context.log.info(f"Built {len(done.built)} assets and reused {len(done.reused)}.")
        show_problems(done.faulty, context.instance)
        if done.problems:
            raise dg.Failure("\n".join(done.problems), allow_retries=False)

    @dg.job(name="refresh", description="Build what is out of date, as `subtype run` does.")
    def job() -> None:
        build_what_is_stale()

    return job


def make_sensor(layout: Layout, loaded: Graph, job: dg.JobDefinition) -> dg.SensorDefinition:
    loaded_shape, loaded_at = loaded.shape(), time.time()

    @dg.sensor(
        job=job,
        minimum_interval_seconds=_TICK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Refreshes what a new, edited or removed file affects, once it has settled.",
    )
    def files_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        watch, memory = Watch(layout), Memory(**json.loads(context.cursor or "{}"))
        shape = watch.graph.shape()
        asked = digest([shape, loaded_at])  # once only, since a server may ignore the request
        if shape != loaded_shape and memory.reloaded != asked and _reload(context):
            context.update_cursor(json.dumps(memory._replace(reloaded=asked)._asdict()))
            return dg.SkipReason("The lake's graph has changed, and was loaded again.")
        scopes, memory = watch.due(memory, loaded_at)
        context.update_cursor(json.dumps(memory._asdict()))
        if scopes:
            return dg.RunRequest(run_config=_config(scopes, "A file changed"))
        if watch.unsettled:
            return dg.SkipReason(f"Waiting for the files of {', '.join(sorted(watch.unsettled))}.")
        return dg.SkipReason("Nothing is due.")

    return files_changed


def make_schedule(scope: str, graph: Graph, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    """For a cohort with `refresh`: fetch its source, if it has one, and build what follows."""
    name = scope.split("/")[1]
    following = graph.downstream({node.key for node in graph.scopes[scope]})
    scopes = sorted({scope_of(key) for key in following})
    return dg.ScheduleDefinition(
        name=identifier(f"refresh_{name}"),
        job=job,
        cron_schedule=graph.schedules[scope].strip(),
        run_config=_config(scopes, f"The schedule of {name}", fetch=[name]),
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Brings {name}, and the studies that use it, up to date.",
    )


def _config(names: Sequence[str], reason: str, fetch: Sequence[str] = ()) -> dict[str, Any]:
    config = {"names": list(names), "reason": reason, "fetch": list(fetch)}
    return {"ops": {"build_what_is_stale": {"config": config}}}


def _reload(context: dg.SensorEvaluationContext) -> bool:
    """Have the code server load the definitions again, if it is one that can.

    Dagster's public way goes through the webserver, which may be read-only or behind a login.
    """
    origin = context.code_location_origin
    if not isinstance(origin, GrpcServerCodeLocationOrigin):
        return False
    origin.create_client().reload_code(timeout=_RELOAD_SECONDS)
    return True
