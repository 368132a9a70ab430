"""A study's commit together with the whole of each cohort version that it used."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from subtype_assets.errors import InputError
from subtype_assets.specs.base import NAME_PATTERN
from subtype_assets.store import history
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.records import Artefact, Manifest, Source, owner_of, scope_of


@dataclass(frozen=True)
class Lineage:
    """`release` is the ledger's entry, if the study was named as STUDY@N."""

    study: Manifest
    cohorts: dict[str, Manifest]
    release: Entry | None = None

    @classmethod
    def named(cls, ledger: Ledger, name: str) -> Self:
        """From STUDY, for its current results, or STUDY@N."""
        release = history.find_release(ledger, name) if "@" in name else None
        scope = f"studies/{name.partition('@')[0]}"
        study = history.current(ledger, scope, release["run"] if release else None)
        cohorts = {
            owner_of(key).split("/")[1]: _version(ledger, key, made, study.number)
            for key, made in study.artefacts.items()
            if re.fullmatch("cohorts/[^/]+/version", key)
        }
        if not all(re.fullmatch(NAME_PATTERN, name) for name in [study.name, *cohorts]):
            raise InputError("The ledger is damaged: it holds a name that no file could have.")
        return cls(study, cohorts, release)

    @property
    def name(self) -> str:
        return self.release["subject"] if self.release else self.study.name

    @property
    def roles(self) -> dict[str, str]:
        """Whether each cohort served for discovery or validation."""
        return self.study.artefacts[self.study.head].params["roles"]

    @cached_property
    def artefacts(self) -> dict[str, Artefact]:
        """Each after its inputs. A pinned cohort's keys are given without the version."""
        given = {k: made for m in [*self.cohorts.values(), self.study] for k, made in m.own.items()}
        depths = self.depths
        return {key: given[key] for key in sorted(given, key=lambda key: (depths[key], key))}

    @cached_property
    def edges(self) -> dict[str, list[str]]:
        return {
            key: sorted({_unpinned(source) for source in manifest.edges[key].values()})
            for manifest in [*self.cohorts.values(), self.study]
            for key in manifest.own
        }

    @cached_property
    def depths(self) -> dict[str, int]:
        """The length of the longest chain of steps before each asset."""
        from graphlib import TopologicalSorter

        depths: dict[str, int] = {}
        for key in TopologicalSorter(self.edges).static_order():
            depths[key] = max((depths[source] + 1 for source in self.edges.get(key, [])), default=0)
        return depths

    @property
    def sources(self) -> set[Source]:
        return {source for made in self.artefacts.values() for source in made.sources.values()}

    def upstream(self, key: str) -> list[str]:
        """`key` and all that it was made from, in order."""
        found = {key}
        for asset in reversed(self.artefacts):
            if asset in found:
                found.update(self.edges[asset])
        return [asset for asset in self.artefacts if asset in found]


def _unpinned(key: str) -> str:
    return owner_of(key) + key.removeprefix(scope_of(key))


def _version(ledger: Ledger, key: str, used: Artefact, before: int) -> Manifest:
    for manifest in reversed(ledger.history(owner_of(key))):
        if manifest.number < before and manifest.artefacts[manifest.head].recipe == used.recipe:
            return manifest
    raise InputError(f"The ledger lacks the commit of {key}. `subtype audit verify` says more.")


def build_entry(ledger: Ledger, made: Artefact, before: int) -> Entry | None:
    """The entry that says who built an artefact and when, for a commit of that number."""
    builds = [e for e in ledger.about("build", made.recipe) if e.number < before]
    return ledger.read(builds[-1]) if builds else None
