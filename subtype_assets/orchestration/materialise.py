"""In-process Dagster runs over chosen nodes."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from subtype_assets.errors import RunError
from subtype_assets.orchestration.assets import RUN_RESOURCE, make_asset, make_problem_asset
from subtype_assets.store.run import Run

# The number of the lake's run. A Dagster run has it only once it holds the lake's lock.
RUN_TAG = "subtype/run"

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialise(run: Run, keys: list[str], instance: dg.DagsterInstance) -> None:
    """Build these assets. What a step fails with ends up in `run.failures`."""
    failures = len(run.failures)
    result = _execute(
        [make_asset(run.planner.graph.nodes[key]) for key in keys],
        instance,
        resources={RUN_RESOURCE: dg.ResourceDefinition.hardcoded_resource(run)},
        tags={RUN_TAG: str(run.number)},
    )
    errors = [event.step_failure_data.error for event in result.get_step_failure_events()]
    causes = [str((error.cause or error).cls_name) for error in errors if error]
    if any("Interrupt" in cause for cause in causes) or not (result.success or causes):
        raise KeyboardInterrupt
    if causes and len(run.failures) == failures:
        raise RunError(f"Dagster's run {result.run_id} failed with {causes[0]}; see `subtype ui`.")


def show_problems(problems: Mapping[str, str], instance: dg.DagsterInstance) -> None:
    """Turn the assets that stand for faulty YAML files red."""
    if problems:
        _execute([make_problem_asset(*problem) for problem in problems.items()], instance)


def close_abandoned(instance: dg.DagsterInstance) -> None:
    """Mark killed runs as failed. The caller holds the lake's lock, so they cannot be alive."""
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    for abandoned in instance.get_runs(dg.RunsFilter(statuses=unfinished)):
        if RUN_TAG in abandoned.tags:
            instance.report_run_failed(abandoned, "It was killed. Its finished steps are kept.")


def _execute(
    assets: Sequence[dg.AssetsDefinition], instance: dg.DagsterInstance, **options: Any
) -> dg.ExecuteInProcessResult:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="dagster")
        return dg.materialize(
            assets, instance=instance, run_config=_QUIET, raise_on_error=False, **options
        )
