"""What holds of a lake, whatever was done to it."""

import re
import shutil

from subtype_assets import InputError, Lake
from subtype_assets.audit.people.withdrawal import withdraw_as_before
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import scope_of
from subtype_assets.store.run import Run, StepFailure
from subtype_assets_tests.audit.scenes import holders
from subtype_assets_tests.stateful.world import mark

_OF_HISTORY = ("/version", "/removals", "/publish", "/report")


def equals_a_cold_lake(lake, world, folder):
    """The cold one is built from files that never held the erased, and is told who withdrew."""
    shutil.rmtree(folder, ignore_errors=True)
    world.write(folder, without=world.erased)
    (folder / "studies/second.yaml").unlink(missing_ok=True)
    cold = Lake(folder).layout
    gone = {name: sorted(world.ids_of(world.withdrawn, name)) for name in world.cohorts}
    withdraw_as_before(cold, {name: ids for name, ids in gone.items() if ids})
    with cold.lock():
        graph = build_graph(cold, Ledger(cold), checks_methods=True)
        run, failed = Run(cold, graph), set(graph.problems)
        for key, node in graph.nodes.items():
            is_blocked = failed & {node.scope, *map(scope_of, node.inputs.values())}
            failed |= {node.scope} if is_blocked else set()
            if not is_blocked and not node.draws:
                try:
                    run.build(key)
                except StepFailure:
                    failed.add(node.scope)
    ledger, stale = Ledger(lake.layout), {scope_of(entry.asset) for entry in lake.status().stale}
    if any(scope.startswith("cohorts/") for scope in failed):
        failed.add("studies/main")  # the refreshed one may go on with a last good version
    for scope in graph.scopes.keys() - failed:
        assert scope not in stale, f"{scope} builds only in a cold lake"
        ours, theirs = _contents(ledger.head(scope)), _contents(run.ledger.head(scope))
        differing = [key for key in ours.keys() | theirs if ours.get(key) != theirs.get(key)]
        assert not differing, differing
    for key in run.failures:
        assert scope_of(key) in stale, f"{key} fails only in a cold lake"


def _contents(commit):
    return {key: made.content for key, made in commit.own.items() if not key.endswith(_OF_HISTORY)}


def no_removed_person_is_in_a_result(lake, world):
    """A study says of a withdrawn patient only that they were left out."""
    try:
        connection = lake.connect()
    except InputError as error:  # a study that fails cannot replace a table that was lost
        assert "was lost" in str(error) and lake.status().problems
        return
    with connection:
        views = connection.sql(
            "select table_name, list(column_name) from information_schema.columns group by 1"
        ).fetchall()
        for view, columns in views:
            if {"cohort", "patient"} <= set(columns):
                is_result = "study" in columns and view != "exclusions"
                people = world.erased | (world.withdrawn if is_result else set())
                gone = {(name, i) for name in world.cohorts for i in world.ids_of(people, name)}
                rows = connection.sql(f'select distinct cohort, patient from "{view}"').fetchall()
                assert not gone.intersection(rows), view


def no_erased_person_is_on_disk(lake, world):
    """Neither their id, where that is more than a number, nor their clinical row."""
    traces = [mark(person) for person in world.erased]
    if not world.is_numbered:
        traces += [
            f"ZQ.{person + 1 + offset:04d}" for person in world.erased for offset in (0, 500)
        ]
    if traces:
        ours = [path for path in lake.layout.root.iterdir() if path.name != "data"]
        assert not holders(*ours, pattern=re.compile("|".join(traces).encode(), re.IGNORECASE))


def no_release_has_changed(lake, releases):
    for name, content in releases.items():
        assert (lake.layout.releases / f"{name}.json").read_bytes() == content
