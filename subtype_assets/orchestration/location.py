"""Everything that Dagster's UI and daemon see of a lake."""

from collections.abc import Iterator

import dagster as dg

from subtype_assets.audit.removals import finish_erasures
from subtype_assets.orchestration.assets import (
    RUN_RESOURCE,
    make_asset,
    make_problem_asset,
    stored_assets,
)
from subtype_assets.orchestration.cluster import fan_out_to
from subtype_assets.orchestration.materialise import RUN_TAG, close_abandoned
from subtype_assets.orchestration.triggers import make_job, make_schedule, make_sensor
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.run import Run


def make_definitions(layout: Layout) -> dg.Definitions:
    """A faulty YAML file becomes an asset that fails, so that the rest of the lake still loads."""
    ledger = Ledger(layout)
    graph = build_graph(layout, ledger)
    job = make_job(layout)
    schedules, problems = [], dict(graph.problems)
    for scope in graph.schedules:
        try:
            schedules.append(make_schedule(scope, graph, job))
        except dg.DagsterInvalidDefinitionError:
            problems[scope] = f'{scope}: `refresh` is no cron schedule. Write it like "0 3 * * 1".'
    return dg.Definitions(
        assets=[
            *map(make_asset, graph.nodes.values()),
            *(make_problem_asset(scope, message) for scope, message in problems.items()),
            *stored_assets(graph, ledger),
        ],
        jobs=[job],
        sensors=[make_sensor(layout, graph, job)],
        schedules=schedules,
        resources={RUN_RESOURCE: _run_resource(layout)},
        executor=dg.in_process_executor,
    )


def _run_resource(layout: Layout) -> dg.ResourceDefinition:
    @dg.resource(description="The lake's lock, and its files as they are when the run begins.")
    def lake_run(context: dg.InitResourceContext) -> Iterator[Run]:
        assert context.instance and context.run
        finish_erasures(layout)
        with fan_out_to(layout, None), layout.lock():
            close_abandoned(context.instance)
            graph = build_graph(layout, Ledger(layout), checks_methods=True)
            run = Run(layout, graph, "Materialised in Dagster's UI")
            context.instance.add_run_tags(context.run.run_id, {RUN_TAG: str(run.number)})
            yield run

    return lake_run
