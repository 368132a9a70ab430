"""A lake as ordinary Dagster definitions, and as a component."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from subtype_assets.orchestration.assets import Names, make_assets
from subtype_assets.orchestration.catalog import assets_of
from subtype_assets.orchestration.resources import FETCH_TAG, LakeIOManager, LakeResource
from subtype_assets.orchestration.sync import sync
from subtype_assets.orchestration.triggers import make_schedule, make_sensor
from subtype_assets.runtime.staleness import find_stale
from subtype_assets.specs.lake import read_lake
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store.faults import explain
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger

if TYPE_CHECKING:
    from subtype_assets import Lake

_SYNC_SECONDS = 30  # a code server may take 180 to load


def build_lake_defs(
    lake: "Lake | str | Path", key_prefix: str | Sequence[str] | None = None
) -> dg.Definitions:
    """A lake's assets, checks, job, sensor, schedules and resources, to merge with your own.

    They set no executor, and run in whichever instance loads them. A faulty YAML file becomes an
    asset that fails, so that everything else still loads. If DAGSTER_HOME is set, loading also
    tells that instance which of the lake's assets are out of date.

    Parameters
    ----------
    lake
        A `Lake`, or its folder.
    key_prefix
        Put before the key of every asset, and the name of every job, sensor, schedule and resource.
        Lakes that share a deployment each need their own. Default: that of lake.yaml.

    Returns
    -------
    dagster.Definitions
        To load as they are, or to give to `Definitions.merge`.

    Examples
    --------
    >>> import dagster as dg
    >>> labels = dg.AssetIn(["lung", "studies", "demo", "tables", "labels"])
    >>> @dg.asset(ins={"labels": labels})
    ... def sizes(labels: pd.DataFrame) -> dict[str, int]:
    ...     return labels["subtype"].value_counts().to_dict()
    >>> own = dg.Definitions(assets=[sizes])
    >>> defs = dg.Definitions.merge(build_lake_defs("data_lake", key_prefix="lung"), own)
    >>> [job.name for job in defs.jobs]
    ['lung_refresh']
    """
    layout = Layout(lake) if isinstance(lake, str | Path) else lake.layout
    settings = read_lake(layout.root / "lake.yaml")
    names = Names.of(key_prefix or settings.key_prefix)
    ledger = Ledger(layout)
    # Only a failed step makes the graph depend on the data files, which may take long to hash.
    graph = find_stale(layout).graph if ledger.subjects("failure") else build_graph(layout, ledger)
    assets = assets_of(graph, ledger)
    buildable = [names.key(key) for key, asset in assets.items() if asset.kind != "stored"]
    job = dg.define_asset_job(
        names.name("refresh"),
        dg.AssetSelection.assets(*buildable),
        description="Build what is out of date, as `subtype run` does.",
        run_tags={FETCH_TAG: "missing"},
    )
    sensor, schedules = make_sensor(layout, names, dict(assets), graph, job), []
    for scope in graph.schedules:
        try:
            schedules.append(make_schedule(scope, names, assets, graph, job))
        except dg.DagsterInvalidDefinitionError:
            logging.getLogger(__name__).error(f"{scope}: `refresh` is no cron schedule.")
    if os.environ.get("DAGSTER_HOME") and layout.ledger.is_dir():
        _sync_on_load(layout, names)
    place = {"root": str(layout.root), "key_prefix": "/".join(names.prefix)}
    reports_url = settings.reports_url or os.environ.get("SUBTYPE_REPORTS_URL")
    return dg.Definitions(
        assets=make_assets(assets.values(), names, reports_url),
        jobs=[job],
        sensors=[sensor],
        schedules=schedules,
        resources={
            names.name("subtype_lake"): LakeResource(**place),
            names.name("subtype_tables"): LakeIOManager(**place),
        },
    )


def _sync_on_load(layout: Layout, names: Names) -> None:
    try:
        if not layout.is_locked():
            with dg.DagsterInstance.get() as instance:
                sync(instance, names, layout, seconds=_SYNC_SECONDS)
    except Exception as error:  # whatever it is, the definitions must load
        logging.getLogger(__name__).warning(f"The lake's status is not shown: {explain(error)}")


class LakeComponent(dg.Component, dg.Model, dg.Resolvable):
    """A subtype-assets lake, whose YAML files become assets.

    Parameters
    ----------
    lake
        Its folder, relative to the component's defs.yaml.
    key_prefix
        Tells several lakes apart.

    Examples
    --------
    >>> LakeComponent.from_attributes_dict(attributes={"lake": "../../lake"}).lake
    '../../lake'
    """

    lake: str
    key_prefix: str | None = None

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        return build_lake_defs(context.path / self.lake, self.key_prefix)
