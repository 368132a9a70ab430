"""A study's commit together with the whole of each cohort version that it used."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Any, Self

from subtype_assets.errors import InputError
from subtype_assets.specs.base import NAME_PATTERN
from subtype_assets.store import history
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.records import Artefact, Manifest, Source, owner_of, scope_of

if TYPE_CHECKING:
    import pandas as pd

    from subtype_assets.store.objects import Objects


@dataclass(frozen=True)
class Lineage:
    """`release` is the ledger's entry, if the study was named as STUDY@N.

    `parent` is that of the study that `within` names, as this commit used it; `validated`
    is that of the release that it validates.
    """

    study: Manifest
    cohorts: dict[str, Manifest]
    release: Entry | None = None
    parent: "Lineage | None" = None
    validated: "Lineage | None" = None

    @classmethod
    def named(cls, ledger: Ledger, name: str) -> Self:
        """From STUDY, for its current results, or STUDY@N."""
        release = history.find_release(ledger, name) if "@" in name else None
        scope = f"studies/{name.partition('@')[0]}"
        study = history.current(ledger, scope, release["run"] if release else None)
        return cls.of(ledger, study, release)

    @classmethod
    def of(cls, ledger: Ledger, study: Manifest, release: Entry | None = None) -> Self:
        cohorts = {
            owner_of(key).split("/")[1]: _version(ledger, key, made, study.number)
            for key, made in study.artefacts.items()
            if re.fullmatch("cohorts/[^/]+/version", key)
            and key in study.edges[study.head].values()
        }
        if not all(re.fullmatch(NAME_PATTERN, name) for name in [study.name, *cohorts]):
            raise InputError("The ledger is damaged: it holds a name that no file could have.")
        parent = cls.of(ledger, study.parent, None) if study.parent else None
        named = study.artefacts[study.head].params["definition"]["release"]
        if named and history.find_release(ledger, named)["number"] > study.number:
            raise InputError("The ledger is damaged: a study validates a release that came later.")
        return cls(study, cohorts, release, parent, cls.named(ledger, named) if named else None)

    @property
    def chain(self) -> list["Lineage"]:
        """The release that this study validates, if any, and then itself."""
        return [*filter(None, [self.validated]), self]

    @property
    def family(self) -> list["Lineage"]:
        """The studies that this one lies within, and then itself. The first has every cohort."""
        return [*(self.parent.family if self.parent else []), self]

    @property
    def commits(self) -> list[Manifest]:
        return [*self.family[0].cohorts.values(), *(member.study for member in self.family)]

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
        given = {k: made for m in self.commits for k, made in m.own.items()}
        depths = self.depths
        return {key: given[key] for key in sorted(given, key=lambda key: (depths[key], key))}

    @cached_property
    def edges(self) -> dict[str, list[str]]:
        return {
            key: sorted({_unpinned(source) for source in manifest.edges[key].values()})
            for manifest in self.commits
            for key in manifest.own
        }

    @cached_property
    def depths(self) -> dict[str, int]:
        """The length of the longest chain of steps before each asset."""
        depths: dict[str, int] = {}
        for key in TopologicalSorter(self.edges).static_order():
            depths[key] = max((depths[source] + 1 for source in self.edges.get(key, [])), default=0)
        return depths

    @property
    def sources(self) -> set[Source]:
        return {source for made in self.artefacts.values() for source in made.sources.values()}

    @property
    def scopes(self) -> list[str]:
        return [commit.scope for commit in self.commits]

    @property
    def definitions(self) -> dict[str, Any]:
        """The settings of each scope as the ledger holds them, with conditions as hashes."""
        return {m.scope: m.artefacts[m.head].params["definition"] for m in self.commits}

    @property
    def libraries(self) -> dict[str, str]:
        used = (item for made in self.artefacts.values() for item in made.libraries.items())
        return dict(sorted(used))

    def frame(self, objects: "Objects", name: str, columns: list[str]) -> "pd.DataFrame":
        """These columns of one of the study's tables; no rows if it has no such table."""
        import pandas as pd  # verifying a bundle does without it

        pieces = [piece.hash for piece in self.study.tables.get(name, [])]
        return (objects.joined(pieces) if pieces else pd.DataFrame()).reindex(columns=columns)


@dataclass(frozen=True)
class Step:
    """How one artefact came about. `entry` is the number of its build in the ledger.

    `files` and `inputs` give a checksum or content hash for each path and asset that it read.
    """

    asset: str
    content: str
    entry: int
    run: int
    time: str
    operator: str
    step: str
    code: str
    libraries: dict[str, str]
    params: dict[str, Any]
    marks: list[str]
    files: dict[str, str]
    inputs: dict[str, str]
    tables: dict[str, dict[str, Any]]
    checks: dict[str, str]


def steps_of(ledger: Ledger, lineage: Lineage) -> list[Step]:
    """Each after its inputs. Those of a release that the study validates come first."""
    found = []
    for member in lineage.chain:
        steps = {key: _step(ledger, commit, key) for commit in member.commits for key in commit.own}
        for step in map(steps.__getitem__, member.artefacts):
            inputs = {renamed(lineage, member, key): held for key, held in step.inputs.items()}
            found.append(replace(step, asset=renamed(lineage, member, step.asset), inputs=inputs))
    return found


def renamed(lineage: Lineage, member: Lineage, key: str) -> str:
    """The key of one of `member`'s assets among all those of the lineage's chain.

    A validated release's are studies/STUDY@N/..., and cohorts/NAME@VERSION/... if both use NAME.
    """
    scope = scope_of(key)
    kind, name = scope.split("/")
    if member is lineage or (kind == "cohorts" and name not in lineage.cohorts):
        return key
    version = member.cohorts[name].summary["version"] if kind == "cohorts" else None
    return (f"{scope}@{version}" if version else f"studies/{member.name}") + key.removeprefix(scope)


def _step(ledger: Ledger, commit: Manifest, key: str) -> Step:
    made = commit.artefacts[key]
    builds = [e for e in ledger.about("build", made.recipe) if e.number < commit.number]
    if not builds:
        raise InputError(f"The ledger lacks the build of {key}. `subtype audit verify` says more.")
    built = ledger.read(builds[-1])
    return Step(
        asset=key,
        content=made.content,
        entry=built["number"],
        **{fact: built[fact] for fact in ("run", "time", "operator")},
        step=made.step,
        code=made.code,
        libraries=made.libraries,
        params=made.params,
        marks=made.marks,
        files={written: source.checksum for written, source in made.sources.items()},
        inputs={_unpinned(commit.edges[key][alias]): h for alias, h in made.inputs.items()},
        tables={
            name: {"hash": t.hash, "rows": t.rows, "file": f"store/objects/{t.hash}.parquet"}
            for name, t in made.tables.items()
        },
        checks=built["checks"],
    )


def _unpinned(key: str) -> str:
    return owner_of(key) + key.removeprefix(scope_of(key)) if key.startswith("cohorts/") else key


def _version(ledger: Ledger, key: str, used: Artefact, before: int) -> Manifest:
    for manifest in reversed(ledger.history(owner_of(key))):
        if manifest.number < before and manifest.artefacts[manifest.head].recipe == used.recipe:
            return manifest
    raise InputError(f"The ledger lacks the commit of {key}. `subtype audit verify` says more.")
