"""A lake as Dagster resources: one that builds and queries it, and one that loads its tables."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Self

import dagster as dg
import pandas as pd
from pydantic import PrivateAttr

from subtype_assets.audit.erasure.purge import finish_erasures
from subtype_assets.errors import InputError, RunError
from subtype_assets.orchestration.assets import Names
from subtype_assets.orchestration.catalog import Asset
from subtype_assets.orchestration.interrupts import repeating_lost_interrupts
from subtype_assets.orchestration.metadata import Shown
from subtype_assets.orchestration.sqlite import kept_open
from subtype_assets.orchestration.sync import sync
from subtype_assets.report.index import write_index
from subtype_assets.runtime.cluster import fan_out_to
from subtype_assets.runtime.debounce import wait_for_files
from subtype_assets.runtime.downloads import fetch_sources
from subtype_assets.runtime.staleness import find_stale
from subtype_assets.steps.graph.lake import build_graph, removed_scopes
from subtype_assets.steps.sql_views import open_views, query_views
from subtype_assets.store.graph import Graph, Node
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import scope_of
from subtype_assets.store.run import Run, StepFailure

RUN_TAG, REASON_TAG, FETCH_TAG = "subtype/run", "subtype/reason", "subtype/fetch"
WAIT_TAG = "subtype/waited_for"

_AUTOMATIC_TAGS = {"dagster/sensor_name", "dagster/schedule_name", "dagster/auto_materialize"}


class LakeResource(dg.ConfigurableResource):
    """A lake: its assets build through this, and yours can query it.

    Parameters
    ----------
    root
        The lake's folder.
    key_prefix
        That of its assets.

    Examples
    --------
    >>> import dagster as dg
    >>> @dg.asset
    ... def patients(subtype_lake: LakeResource) -> int:
    ...     return len(subtype_lake.sql("select * from labels"))
    >>> patients(LakeResource(root="data_lake"))
    60
    """

    root: str
    key_prefix: str = ""

    _run: Run | None = PrivateAttr(None)
    _held: ExitStack = PrivateAttr(default_factory=ExitStack)
    _ended: str = PrivateAttr("")

    def sql(self, query: str, at: int | str | None = None) -> pd.DataFrame:
        """Query the lake's published SQL views.

        Parameters
        ----------
        query
            In DuckDB's dialect.
        at
            A run's number or a release. Default: the current results.

        Returns
        -------
        DataFrame
            The query's rows.
        """
        return query_views(Layout(self.root), query, at)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        self._run, self._ended = None, ""
        with self._held:
            yield self
        if self._run and context.instance and not self._run.layout.is_locked():
            sync(context.instance, Names.of(self.key_prefix), self._run.layout, self._ended)

    def materialise(self, context: dg.AssetExecutionContext, assets: list[Asset]) -> list[Shown]:
        """Bring one op's assets up to date, with whatever they need that the run left out."""
        layout, tags = Layout(self.root), context.run.tags
        if not self._run:
            finish_erasures(layout)
            is_automatic = not _AUTOMATIC_TAGS.isdisjoint(tags)
            launcher = "Launched automatically" if is_automatic else "Materialised in Dagster's UI"
            reason, launch = tags.get(REASON_TAG, launcher), context.run.run_id
            self._run = Run(layout, Graph(), reason, launch=launch, is_automatic=is_automatic)
            self._held.enter_context(fan_out_to(layout, None))
            self._held.enter_context(kept_open(layout.dagster))
        try:
            with repeating_lost_interrupts():
                return self._materialise(context, self._run, assets)
        except dg.DagsterExecutionInterruptedError:
            self._ended = context.run.run_id
            raise
        finally:
            if self._run.built or self._run.failures:
                context.instance.add_run_tags(context.run.run_id, {RUN_TAG: str(self._run.number)})

    def _materialise(
        self, context: dg.AssetExecutionContext, run: Run, assets: list[Asset]
    ) -> list[Shown]:
        first, scope, layout = assets[0], assets[0].scope, run.layout
        if first.kind == "index":
            _take_in(context, run, first.loaded)
            return [Shown(first, run.ledger)]
        is_fetched = first.kind == "download" and context.run.tags.get(FETCH_TAG) != "missing"
        problems = fetch_sources(layout, [scope.split("/")[1]], only_missing=not is_fetched)
        if first.kind == "download":
            if problems:
                raise RunError(problems[0])
            return [Shown.published(first, Ledger(layout), None) or Shown(first, run.ledger)]
        if first.kind == "definition" and run.is_automatic:
            wait_for_files(layout, scope)
        graph, earlier = _replan(run, scope), set(run.built)
        _build(context, run, graph.head(scope) if first.kind == "table" else first.key)
        for unfinished in self._left_to_finish(context, run, scope):
            try:
                _build(context, run, graph.scopes[unfinished][-1].key)
            except StepFailure as failure:
                if not run.planner.resolve(graph.head(unfinished)):
                    raise
                context.log.warning(f"The tables are published, but: {failure}")
        made = run.planner.resolve(first.key) if first.key in run.planner.graph.nodes else None
        built = None if first.key in earlier else run.built.get(first.key)
        return [Shown.built(asset, run.ledger, made, built) for asset in assets]

    def _left_to_finish(self, context: dg.AssetExecutionContext, run: Run, scope: str) -> list[str]:
        """The scopes that this op has begun, and must publish and draw.

        Either no later op will, or someone else's asset follows and must not read older results.
        """
        name, graph = Names.of(self.key_prefix).name, run.planner.graph
        ops = {
            op.name: {
                source.node for dep in inputs.values() for source in dep.get_node_dependencies()
            }
            for op, inputs in context.job_def.dependencies.items()
        }
        following = {op for op, sources in ops.items() if context.op_def.name in sources}
        own = {name(node.key) for node in graph.scopes[scope]} | {name(f"{scope}/tables")}
        begun = [s for s in graph.scopes if s != scope and graph.head(s) in run.built]
        left = [s for s in [*begun, scope] if name(graph.scopes[s][-1].key) not in ops]
        if any(
            not op.startswith((name("cohorts") + "__", name("studies") + "__")) for op in following
        ):
            is_published = run.planner.resolve(graph.head(scope))
            return left if is_published else [*left, scope]
        return [s for s in left if s != scope or own.isdisjoint(following)]


def _take_in(context: dg.AssetExecutionContext, run: Run, loaded: tuple[str, ...]) -> None:
    """Retire the scopes whose file is gone, and build those that the definitions lack."""
    layout = run.layout
    with layout.step_lock("index"):
        for scope in removed_scopes(layout, Ledger(layout)):
            run.retire(scope)
        write_index(layout)
    graph, problems = build_graph(layout, Ledger(layout)), []
    for scope in [s for s in [*graph.scopes, *graph.problems] if s not in loaded]:
        problems += fetch_sources(layout, [scope.split("/")[1]], only_missing=True)
        try:
            _build(context, run, _replan(run, scope).scopes[scope][-1].key)
        except (InputError, RunError) as error:
            problems.append(str(error))
    if problems:
        raise RunError("\n".join(dict.fromkeys(problems)))


def _replan(run: Run, scope: str) -> Graph:
    """From the files as they are now, which may differ from the definitions that were loaded."""
    found = find_stale(run.layout, [scope], checks_methods=True)
    graph = found.graph
    if scope not in graph.scopes:
        gone = f"{scope}.yaml was removed. Reload the definitions."
        raise InputError(graph.problems.get(scope, gone))
    run.replan(graph, found.ledger)
    return graph


def _build(context: dg.AssetExecutionContext, run: Run, key: str) -> None:
    """Build what is lacking of `key` and its inputs. Runs share the work, a step at a time."""
    done: set[str] = set()

    def due() -> Node | None:
        graph = run.planner.graph
        needed = set(graph.upstream(key)) - done
        stale = (e.asset for e in run.planner.plan() if e.asset == key or e.action != "reuse")
        return next((graph.nodes[asset] for asset in stale if asset in needed), None)

    while node := due():
        name = node.scope if node.commits or node.draws else node.key
        tag = partial(context.instance.add_run_tags, run.launch, {WAIT_TAG: name})
        with run.layout.step_lock(name, on_wait=tag):
            if run.has_news():
                _replan(run, scope_of(key))
            if node == due():
                build_step(run, node.key, run.launch)
                done.add(node.key)


def build_step(run: Run, key: str, dagster_run: str) -> None:
    run.build(key, dagster_run)
    if key in (f"{scope_of(key)}/publish", f"{scope_of(key)}/report"):
        write_index(run.layout)


class LakeIOManager(dg.ConfigurableIOManager):
    """Loads a published table as the DataFrame that its SQL view gives for that study or cohort."""

    root: str
    key_prefix: str = ""

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """The lake has stored it."""

    def load_input(self, context: dg.InputContext) -> pd.DataFrame:
        key = "/".join(context.asset_key.path[len(Names.of(self.key_prefix).prefix) :])
        scope, name = scope_of(key), key.split("/", 2)[-1].removeprefix("tables/")
        layout = Layout(self.root)
        if not Ledger(layout).head(scope):
            raise dg.Failure(f"{scope} has published nothing yet. Materialise {key} first.")
        with open_views(layout, None, name, scope) as connection:
            if (name,) not in connection.execute("show tables").fetchall():
                raise dg.Failure(f"{key} is no published table. Take one of {scope}/tables/.")
            return connection.table(name).df()
