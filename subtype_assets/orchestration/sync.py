"""Keeping a Dagster instance in step with a lake: what is published, and what is out of date.

Dagster calls an asset unsynced when its last event names another version of an input than the
present one. So the published result of a stale asset is reported again with such a version. That
needs no reload of the definitions, and the same comparison takes the mark off again.
"""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import dagster as dg

from subtype_assets.errors import InputError
from subtype_assets.orchestration.assets import Names
from subtype_assets.orchestration.catalog import Asset, assets_of
from subtype_assets.orchestration.metadata import SHOWN_TAG, Shown
from subtype_assets.runtime.staleness import MARKED, Staleness, find_stale
from subtype_assets.store.files import publish
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import owner_of, scope_of

COMMAND_TAG = "subtype/command"

_VERSION, _INPUT = "dagster/data_version", "dagster/input_data_version/"
_POINTER = "dagster/input_event_pointer/"  # without one, an input counts as new
_SUPERSEDED = "out_of_date"
_KINDS = ("cohorts/", "studies/", "reports/")
_MOST_COMMITS = 20


class Sync:
    """One comparison of an instance with a lake.

    Attributes
    ----------
    running
        The scopes that a run is at work on. They are left to it. The run `ended` does not count.
    """

    def __init__(
        self, instance: dg.DagsterInstance, names: Names, found: Staleness, ended: str = ""
    ) -> None:
        self.assets = assets_of(found.graph, found.ledger)
        self._instance, self._names, self._found, self._ended = instance, names, found, ended
        self._run = cache(instance.get_run_by_id)
        start = len(names.prefix)
        held = {"/".join(k.path[start:]): k for k in instance.get_asset_keys([*names.prefix])}
        keys = [key for name, key in held.items() if name.startswith(_KINDS)]
        entries = (record.asset_entry for record in instance.get_asset_records(keys))
        self._entries = {"/".join(entry.asset_key.path[start:]): entry for entry in entries}
        self._stale = {entry.asset: entry.reason for entry in found.stale}
        self.running = {scope_of(key) for key in self.assets if self._is_awaited(key)}

    def apply(self, seconds: float = float("inf")) -> bool:
        """Report what differs. False if the time ran out first; the next call goes on."""
        deadline, graph = time.monotonic() + seconds, self._found.graph
        left_alone = (self.running & set(map(scope_of, self._stale))) - self._found.blocked
        shown = {key: self._published(asset) for key, asset in self.assets.items()}
        gone = [k for k in self._entries if not shown.get(k) and scope_of(k) not in left_alone]
        self._instance.wipe_assets([self._names.key(key) for key in gone if self._is_obsolete(key)])
        for key, each in shown.items():
            if time.monotonic() > deadline:
                return False
            if not each or each.asset.scope in left_alone:
                continue
            if self._is_awaited(key) and each.asset.scope not in self._found.blocked:
                continue
            if not self._tags(key):
                for earlier in self._history(each):
                    self._report(earlier, {_VERSION: earlier.version})
            elif each.asset.scope in graph.problems and each.asset.kind != "definition":
                continue
            stamps = self._stamps(each, shown)
            is_shown = (stamps | {SHOWN_TAG: each.state}).items() <= self._tags(key).items()
            has_lost_input = any(t.startswith(_INPUT) for t in self._tags(key).keys() - stamps)
            if not is_shown or has_lost_input or (self._has_failed(key) and not each.note):
                self._report(each, stamps)
        with suppress(OSError):
            marked = sorted({*map(scope_of, self._stale), *graph.problems})
            publish(self._found.ledger.layout.store / MARKED, json.dumps(marked).encode())
        return True

    def _published(self, asset: Asset) -> Shown | None:
        ledger, graph = self._found.ledger, self._found.graph
        if asset.key in graph.pinned:
            return Shown(asset, ledger, graph.pinned[asset.key])
        if asset.kind == "index":
            return Shown(asset, ledger) if ledger.subjects("commit") else None
        each = Shown.published(asset, ledger, ledger.head(asset.scope))
        note = self._found.failures.get(asset.key) or self._stale.get(asset.key, "")
        if asset.kind == "definition":
            note = graph.problems.get(asset.scope, "")
        return each and replace(each, note=note)

    def _stamps(self, each: Shown, shown: dict[str, Shown | None]) -> dict[str, str]:
        """Its data version, and those of its inputs as Dagster is to remember them."""
        asset = each.asset
        versions = {dep: s.version if (s := shown.get(dep)) else "none" for dep in asset.deps}
        if each.note and asset.kind == "step":
            blamed = [dep for dep in asset.deps if dep in self._stale]
            is_own = not self._stale[asset.key].startswith(("follows", "input"))
            versions |= dict.fromkeys(
                blamed if blamed and not is_own else asset.deps[:1], "earlier"
            )
        # These two pass the mark on, so that nothing downstream of the lake sees a needless event.
        passes_on = each.note and asset.key in (
            f"{asset.scope}/publish",
            f"{asset.scope}/definition",
        )
        inputs = {_INPUT + self._names.key(k).to_user_string(): v for k, v in versions.items()}
        return inputs | {_VERSION: _SUPERSEDED if passes_on else each.version}

    def _history(self, each: Shown) -> Iterator[Shown]:
        """The earlier versions of an asset that the instance has never seen."""
        commits = each.ledger.history(each.asset.scope)[-_MOST_COMMITS:]
        found = [s for c in commits if (s := Shown.published(each.asset, each.ledger, c))]
        for earlier, later in pairwise(found):
            if earlier.version != later.version:
                yield earlier

    def _report(self, each: Shown, stamps: dict[str, str]) -> None:
        key, commit = self._names.key(each.asset.key), each.commit
        state = each.state
        metadata: dict[str, Any]
        try:
            metadata, checks = each.metadata(), each.checks()
        except InputError as error:
            metadata, checks, state = {"problem": str(error)}, [], f"unreadable_{state}"
            if (stamps | {SHOWN_TAG: state}).items() <= self._tags(each.asset.key).items():
                return
        if commit:
            metadata["published"] = f"By run {commit.run} of the lake, at {commit.time[:19]} UTC"
        code = each.made.code[:16] if each.made else "none"
        tags = stamps | {SHOWN_TAG: state, "dagster/code_version": code}
        tags |= {tag.replace(_INPUT, _POINTER): "NULL" for tag in stamps if tag != _VERSION}
        told = f"Out of date: {each.note}" if each.note else "As published, from the lake's ledger."
        event = dg.AssetMaterialization(key, told, metadata, tags=tags)
        self._instance.report_runless_asset_event(event)
        for result in [] if each.note and self._tags(each.asset.key) else checks:
            self._instance.report_runless_asset_event(dg.AssetCheckEvaluation(key, **result))

    def _tags(self, key: str) -> dict[str, str]:
        last = self._entries[key].last_materialization if key in self._entries else None
        return dict(last.tags or {}) if last else {}

    def _unmet_run(self, key: str) -> dg.DagsterRun | None:
        """The last run that was to build an asset, if it has not."""
        entry = self._entries.get(key)
        last = entry.last_materialization if entry else None
        if not entry or not entry.last_run_id or (last and last.run_id == entry.last_run_id):
            return None
        return self._run(entry.last_run_id)

    def _is_awaited(self, key: str) -> bool:
        """A command holds the whole lake while it runs, so one that seems to run was killed."""
        run = self._unmet_run(key)
        return bool(
            run
            and not run.is_finished
            and run.run_id != self._ended
            and COMMAND_TAG not in run.tags
        )

    def _has_failed(self, key: str) -> bool:
        """Whether it is red for a run that failed, though nothing is wrong with it now."""
        asset, run, found = self.assets[key], self._unmet_run(key), self._found
        if asset.kind == "download" or any(dep in self._stale for dep in asset.deps):
            return False
        is_troubled = asset.kind == "index" and (found.failures or found.graph.problems)
        return bool(run and run.is_finished and not is_troubled)

    def _is_obsolete(self, key: str) -> bool:
        """Whether it is this lake's, and was never published or no longer is."""
        scope, ledger = scope_of(key), self._found.ledger
        head = ledger.head(scope)
        if head and (key in head.artefacts or scope in self._found.removed):
            return False
        is_defined = f"{scope}/definition" in self.assets
        if tags := self._tags(key):
            return SHOWN_TAG in tags and (is_defined or bool(ledger.about("commit", owner_of(key))))
        return not is_defined and f"{scope}/definition" in self._entries


def sync(
    instance: dg.DagsterInstance,
    names: Names,
    layout: Layout,
    ended: str = "",
    seconds: float = float("inf"),
) -> None:
    """Compare and report, one process at a time."""
    with layout.turn("sync"):
        Sync(instance, names, find_stale(layout), ended).apply(seconds)
