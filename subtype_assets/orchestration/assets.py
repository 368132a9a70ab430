"""The asset factory: a Dagster asset, with its checks, for each asset of a lake."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import dagster as dg

from subtype_assets.orchestration.catalog import Asset, identifier
from subtype_assets.orchestration.metadata import SHOWN_TAG, Shown
from subtype_assets.specs.lake import read_lake
from subtype_assets.steps.checks import SCHEMA
from subtype_assets.store.faults import explain
from subtype_assets.store.layout import Layout
from subtype_assets.store.run import StepFailure


@dataclass(frozen=True)
class Names:
    """What a lake's assets, ops, jobs and resources are called in a deployment."""

    prefix: tuple[str, ...] = ()

    @classmethod
    def of(cls, key_prefix: str | Iterable[str] | None) -> "Names":
        joined = key_prefix if isinstance(key_prefix, str) else "/".join(key_prefix or ())
        return cls(tuple(filter(None, joined.split("/"))))

    @classmethod
    def within(cls, layout: Layout) -> "Names":
        """As the lake's own lake.yaml has them."""
        return cls.of(read_lake(layout.root / "lake.yaml").key_prefix)

    def key(self, key: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, *key.split("/")])

    def name(self, name: str) -> str:
        return "_".join([*map(identifier, self.prefix), identifier(name)])

    def group(self, asset: Asset) -> str:
        """The UI's first view is of cohorts and studies; a study opens into its stages."""
        kind, name = asset.scope.split("/")
        word = {"cohorts": "cohort_", "studies": "study_", "reports": "reports_"}[kind]
        return "/".join(filter(None, [self.name(word + name), asset.stage]))


def make_assets(assets: Iterable[Asset], names: Names, reports_url: str | None = None) -> list[Any]:
    """A study's tables share one op. Every other asset that can be built has its own."""
    made: list[Any] = []
    ops: dict[str, list[Asset]] = {}
    for asset in assets:
        if asset.kind == "stored":
            deps = map(names.key, asset.deps)
            made.append(dg.AssetSpec(deps=deps, **_attributes(asset, names, None)))
        else:
            name = f"{asset.scope}/tables" if asset.kind == "table" else asset.key
            ops.setdefault(name, []).append(asset)
    return made + [_make_op(name, group, names, reports_url) for name, group in ops.items()]


def _attributes(asset: Asset, names: Names, reports_url: str | None) -> dict[str, Any]:
    description = asset.description
    if reports_url and (asset.key == f"{asset.scope}/report" or asset.kind == "index"):
        page = f"{reports_url.rstrip('/')}/{asset.scope.split('/')[1]}.html"
        description = f"{description}\n\n**[Open the report]({page})**"
    return {
        "key": names.key(asset.key),
        "description": description,
        "group_name": names.group(asset),
    }


def _make_op(name: str, assets: list[Asset], names: Names, url: str | None) -> dg.AssetsDefinition:
    """It always yields a materialisation; the lake decides whether that needs any work."""
    resource, are_tables = names.name("subtype_lake"), assets[0].kind == "table"
    stored: dict[str, Any] = {
        "dagster_type": dg.Nothing,
        "io_manager_key": names.name("subtype_tables"),
    }

    # Dagster's own names for ops and inputs cannot hold "@", nor tell "a-b" from "a_b".
    @dg.multi_asset(
        name=names.name(name),
        ins={
            identifier(key): dg.AssetIn(names.key(key), dagster_type=dg.Nothing)
            for key in assets[0].deps
        },
        outs={
            f"table_{asset.name}" if are_tables else "result": dg.AssetOut(
                **_attributes(asset, names, url), **stored, is_required=not are_tables
            )
            for asset in assets
        },
        check_specs=[
            dg.AssetCheckSpec(
                check.name,
                asset=names.key(asset.key),
                description=check.description,
                blocking=check is SCHEMA,
            )
            for asset in assets
            for check in asset.checks
        ],
        can_subset=are_tables,
        required_resource_keys={resource},
    )
    def build(context: dg.AssetExecutionContext) -> Iterator[Any]:
        chosen = [a for a in assets if names.key(a.key) in context.selected_asset_keys]
        try:
            shown = getattr(context.resources, resource).materialise(context, chosen)
            results = [_result(each, names) for each in shown]
        except Exception as error:  # an unforeseen one could quote data, which Dagster would keep
            is_own = str(error).startswith(f"{name}: ")
            if isinstance(error, StepFailure) and error.is_schema_fault and is_own:
                advice = f"{error} Nothing was stored. Correct the input and run again."
                yield dg.AssetCheckResult(check_name=SCHEMA.name, passed=False, description=advice)
            raise dg.Failure(explain(error), allow_retries=False) from None
        yield from results

    return build


def _result(shown: Shown, names: Names) -> dg.MaterializeResult:
    key = names.key(shown.asset.key)
    return dg.MaterializeResult(
        asset_key=key,
        data_version=dg.DataVersion(shown.version),
        metadata=shown.metadata(),
        tags={SHOWN_TAG: shown.state},
        check_results=[dg.AssetCheckResult(asset_key=key, **result) for result in shown.checks()],
    )
