"""One in-process Dagster run over chosen nodes."""

import warnings

import dagster as dg

from subtype_assets.errors import RunError
from subtype_assets.orchestration.assets import RUN_RESOURCE, make_asset
from subtype_assets.store.run import Run

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialise(run: Run, keys: list[str], instance: dg.DagsterInstance) -> None:
    """Build these assets. What a step fails with ends up in `run.failures`."""
    failures = len(run.failures)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="dagster")
        result = dg.materialize(
            [make_asset(run.planner.graph.nodes[key]) for key in keys],
            instance=instance,
            resources={RUN_RESOURCE: dg.ResourceDefinition.hardcoded_resource(run)},
            run_config=_QUIET,
            tags={"subtype/run": str(run.number)},
            raise_on_error=False,
        )
    if not result.success and len(run.failures) == failures:
        errors = [e.step_failure_data.error for e in result.get_step_failure_events()]
        causes = [str((error.cause or error).cls_name) for error in errors if error]
        if not causes or any("Interrupt" in cause for cause in causes):
            raise KeyboardInterrupt
        raise RunError(f"Dagster's run {result.run_id} failed with {causes[0]}; see `subtype ui`.")
