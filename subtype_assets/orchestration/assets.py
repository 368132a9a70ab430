"""The asset factory: one Dagster asset, with its schema check, for each node of the graph."""

import re
from collections.abc import Iterator
from typing import Any

import dagster as dg

from subtype_assets.orchestration.metadata import describe
from subtype_assets.report.index import write_index
from subtype_assets.store.code import code_of
from subtype_assets.store.graph import Graph, Node
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import digest, scope_of
from subtype_assets.store.run import Run, StepFailure

RUN_RESOURCE = "lake_run"

_CHECK = "schema"


def asset_key(key: str) -> dg.AssetKey:
    return dg.AssetKey(key.split("/"))


def identifier(name: str) -> str:
    """A name that Dagster accepts for an op or a job, different for different names."""
    plain = name.replace("/", "__")
    if re.fullmatch(r"[A-Za-z0-9]+([_/][A-Za-z0-9]+)*", name):
        return plain
    return f"{re.sub(r'[^A-Za-z0-9_]', '_', plain)}_{digest(name)[:6]}"


def _group(scope: str, stage: str = "") -> str:
    """The UI's first view is of cohorts and studies; a study opens into its stages."""
    kind, name = scope.split("/")
    top = f"{'cohort' if kind == 'cohorts' else 'study'}_{identifier(name)}"
    return f"{top}/{stage}" if stage else top


def make_asset(node: Node) -> dg.AssetsDefinition:
    """The asset always yields a materialisation; the store decides whether that needs any work."""
    key = asset_key(node.key)
    check = dg.AssetCheckSpec(
        _CHECK,
        asset=key,
        blocking=True,
        description="Every table meets its pandera schema before it is stored.",
    )

    # Dagster's own names for ops and inputs cannot hold "@", nor tell "a-b" from "a_b".
    @dg.multi_asset(
        name=identifier(node.key),
        ins={
            identifier(upstream): dg.AssetIn(asset_key(upstream), dagster_type=dg.Nothing)
            for upstream in node.inputs.values()
        },
        outs={
            "result": dg.AssetOut(
                key=key,
                dagster_type=dg.Nothing,
                description=node.description,
                group_name=_group(node.scope, node.stage),
                code_version=digest([code_of(node.step), node.params])[:16],
                kinds={"parquet"},
            )
        },
        check_specs=[check],
        required_resource_keys={RUN_RESOURCE},
    )
    def build(context: dg.AssetExecutionContext) -> Iterator[Any]:
        run: Run = getattr(context.resources, RUN_RESOURCE)
        try:
            built = run.build(node.key, context.run.run_id)
        except StepFailure as failure:
            if failure.is_schema_fault:
                advice = f"{failure} Nothing was stored. Correct the input and run again."
                yield dg.AssetCheckResult(passed=False, description=advice)
            raise dg.Failure(str(failure), allow_retries=False) from None
        if node.scope.startswith("studies/") and (node.commits or node.draws):
            write_index(run.layout, run.ledger)
        passed = f"Passed: {', '.join(built.artefact.tables)}."
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(built.artefact.content),
            metadata=describe(built, run.objects),
            check_results=[dg.AssetCheckResult(passed=True, description=passed)],
        )

    return build


def make_problem_asset(scope: str, message: str) -> dg.AssetsDefinition:
    """Stands for a cohort or study whose YAML cannot be used, and fails with the reason."""

    out = dg.AssetOut(
        key=asset_key(f"{scope}/definition"),
        description=f"This cannot be built:\n\n    {message}",
        group_name=_group(scope),
    )

    @dg.multi_asset(name=identifier(f"{scope}/definition"), outs={"result": out})
    def fail() -> None:
        raise dg.Failure(message, allow_retries=False)

    return fail


def stored_assets(graph: Graph, ledger: Ledger) -> list[dg.AssetSpec]:
    """Results that are shown but cannot be built: pinned ones, and a faulty scope's last good."""
    used = {key for node in graph.nodes.values() for key in node.inputs.values()}
    edges: dict[str, dict[str, str]] = {key: {} for key in graph.pinned if key in used}
    for head in filter(None, map(ledger.head, graph.problems)):
        edges |= {key: head.edges[key] for key in head.own}
    return [
        dg.AssetSpec(
            asset_key(key),
            deps=map(asset_key, dict.fromkeys(inputs.values())),
            description="A stored result, as it was last committed.",
            group_name=_group(scope_of(key)),
            kinds={"parquet"},
        )
        for key, inputs in edges.items()
    ]
