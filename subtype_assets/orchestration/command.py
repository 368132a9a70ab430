"""The Dagster runs of `subtype run`: in this process, by one who holds the whole lake."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import dagster as dg

from subtype_assets.errors import RunError
from subtype_assets.orchestration.assets import Names, make_assets
from subtype_assets.orchestration.catalog import Asset, assets_of
from subtype_assets.orchestration.instance import close_abandoned, command_tags, open_instance
from subtype_assets.orchestration.interrupts import repeating_lost_interrupts
from subtype_assets.orchestration.metadata import Shown
from subtype_assets.orchestration.resources import RUN_TAG, build_step
from subtype_assets.orchestration.sqlite import kept_open
from subtype_assets.orchestration.sync import sync
from subtype_assets.store.records import scope_of
from subtype_assets.store.run import Run

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass
class Command:
    run: Run
    instance: dg.DagsterInstance
    names: Names
    tags: dict[str, str]

    def execute(self, keys: list[str]) -> None:
        """Build these steps. What one fails with ends up in `run.failures`."""
        run, names, failures = self.run, self.names, len(self.run.failures)
        assets = assets_of(run.planner.graph, run.ledger)
        chosen = {*keys, *(f"{scope_of(key)}/definition" for key in keys)}
        with warnings.catch_warnings(), repeating_lost_interrupts():
            warnings.filterwarnings("ignore", module="dagster")
            definitions = dg.Definitions(
                make_assets([asset for asset in assets.values() if asset.key in chosen], names),
                jobs=[dg.define_asset_job(names.name("refresh"))],
                resources={
                    names.name("subtype_lake"): dg.ResourceDefinition.hardcoded_resource(self),
                    names.name("subtype_tables"): dg.mem_io_manager,
                },
            )
            result = definitions.resolve_job_def(names.name("refresh")).execute_in_process(
                QUIET,
                self.instance,
                raise_on_error=False,
                tags=self.tags | {RUN_TAG: str(run.number)},
            )
        errors = [event.step_failure_data.error for event in result.get_step_failure_events()]
        causes = [str((error.cause or error).cls_name) for error in errors if error]
        if any("Interrupt" in cause for cause in causes) or not (result.success or causes):
            raise KeyboardInterrupt
        if causes and len(run.failures) == failures:
            raise RunError(f"Dagster's run {result.run_id} failed with {causes[0]}; see its UI.")

    def materialise(self, context: dg.AssetExecutionContext, assets: list[Asset]) -> list[Shown]:
        [asset], run = assets, self.run
        if asset.kind == "definition":
            return [Shown(asset, run.ledger)]
        build_step(run, asset.key, context.run.run_id)
        built = run.built[asset.key]
        return [Shown.built(asset, run.ledger, built.artefact, built)]


@contextmanager
def command(run: Run, given: dg.DagsterInstance | None) -> Iterator[Command]:
    """At its end the instance also learns of published tables, and of what is still out of date."""
    layout = run.layout
    names, tags = Names.within(layout), command_tags(layout)
    opened = nullcontext(given) if given else open_instance(layout)
    with kept_open(layout.dagster), opened as instance:
        close_abandoned(instance, tags)
        try:
            yield Command(run, instance, names, tags)
        except KeyboardInterrupt:
            sync(instance, names, layout, seconds=1)
            raise
        sync(instance, names, layout)
