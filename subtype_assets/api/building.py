"""Verbs that build results, or say what needs building."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from subtype_assets.api.base import Verbs
from subtype_assets.api.study import Study
from subtype_assets.errors import InputError, RunError
from subtype_assets.store import history
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import scope_of

if TYPE_CHECKING:
    from dagster import DagsterInstance

    from subtype_assets.store.planner import Stale


@dataclass(frozen=True)
class RunResult:
    """What a run did. `number` is None if everything was up to date.

    `accepted` holds what would have stopped an automatic run: a cohort's sudden losses.
    """

    number: int | None
    built: list[str]
    reused: list[str]
    retired: list[str]
    studies: list[Study]
    problems: list[str]
    accepted: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Status:
    """The assets that a run would visit, the scopes that it would retire, and what is wrong."""

    stale: "list[Stale]"
    removed: list[str]
    problems: list[str]


def _warnings(ledger: Ledger, scopes: set[str]) -> list[str]:
    """What is unusual in the data behind these cohorts and studies."""
    found = set()
    for scope in scopes:
        with suppress(InputError):  # It has never been built.
            for key, made in history.current(ledger, scope).artefacts.items():
                found |= {f"{scope_of(key)}: {text}" for text in made.summary.get("warnings", ())}
    return sorted(found)


class Building(Verbs):
    def run(
        self,
        *studies: str,
        fetch: bool = False,
        reason: str | None = None,
        scheduler: str | None = None,
        progress: Callable[[str], None] = lambda step: None,
        check: bool = True,
        instance: "DagsterInstance | None" = None,
    ) -> RunResult:
        """Build what is out of date in these studies or cohorts (default: all).

        Parameters
        ----------
        studies
            Their names.
        fetch
            Whether to download their remote sources again first.
        reason
            Recorded in the ledger.
        scheduler
            The address of a Dask cluster that does the resampling. Default: that of lake.yaml.
        progress
            Called with the key of each asset as work on it begins.
        check
            Whether to raise `RunError` if anything failed. What does not depend on a failure is
            built either way.
        instance
            The Dagster instance that records the run. Default: the one that DAGSTER_HOME names, or
            else the lake's own.

        Returns
        -------
        RunResult
            The assets that were `built` and `reused`, the `studies` with their findings, and any
            `problems` and `warnings`.

        Examples
        --------
        >>> done = lake.run()
        >>> done.built  # nothing has changed since the last run
        []
        >>> done.studies[0].report.name
        'demo.html'
        """
        from subtype_assets.api.refresh import Request, refresh

        self._require_definitions()
        fetched = [name.rpartition("/")[2] for name in studies or ["*"]] if fetch else []
        done = refresh(
            self.layout, Request(studies, fetched, reason, scheduler, instance), progress
        )
        self._prune_erased()
        if check and done.problems:
            raise RunError("\n".join(done.problems))
        ledger = Ledger(self.layout)
        results = [
            Study(self.layout, history.current(ledger, f"studies/{n}")) for n in done.studies
        ]
        visited = {scope_of(key) for key in (*done.built, *done.reused)}
        return RunResult(
            done.number,
            done.built,
            done.reused,
            done.retired,
            results,
            done.problems,
            done.accepted,
            _warnings(ledger, visited | {f"studies/{name}" for name in done.studies}),
        )

    def demo(
        self,
        name: str = "tree",
        progress: Callable[[str], None] = lambda step: None,
        check: bool = True,
    ) -> RunResult:
        """Write a demo's simulated cohorts and study, and run it. Files that exist are kept.

        Parameters
        ----------
        name
            "tree", "consensus", "quality-of-life", "gene-pairs" or "network".
        progress
            Called with the key of each asset as work on it begins.
        check
            Whether to raise `RunError` if anything failed.

        Returns
        -------
        RunResult
            As from `run`.

        Examples
        --------
        >>> [study.name for study in lake.demo().studies]
        ['demo']
        """
        from subtype_assets.ingest.demo.files import write_demo

        return self.run(*write_demo(self.layout.root, name), progress=progress, check=check)

    def status(self, *studies: str) -> Status:
        """What is out of date, and why. Nothing is built.

        Parameters
        ----------
        studies
            Names of studies or cohorts. Default: all.

        Returns
        -------
        Status
            Each `stale` asset with its reason, and any `problems`.

        Examples
        --------
        >>> lake.status().stale
        []
        >>> path = lake.study("second", "simulated")
        >>> lake.status("second").stale[0].reason
        'new'
        """
        from subtype_assets.runtime.staleness import distinct, find_stale

        self._require_definitions()
        found = find_stale(self.layout, studies)
        problems = [
            *dict.fromkeys(found.graph.problems.values()),
            *distinct(found.failures.values()),
        ]
        return Status(found.stale, found.removed, problems)

    def clean(self) -> tuple[int, int]:
        """Free what no version or release needs.

        That includes the runs in the lake's own Dagster instance, unless one is at work.

        Returns
        -------
        tuple of int
            The number of files freed, and of bytes.

        Examples
        --------
        >>> files, size = lake.clean()
        >>> lake.verify().breaks
        []
        """
        from subtype_assets.store.clean import clean

        self._require_folder()
        files, size = clean(self.layout)
        if any(self.layout.dagster.rglob("*-*.db")):  # a file for each run
            from subtype_assets.orchestration.instance import prune

            logs, freed = prune(self.layout)
            return files + logs, size + freed
        self._prune_erased()
        return files, size
