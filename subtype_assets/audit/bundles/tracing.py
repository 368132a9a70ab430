"""The links of a dossier: from a figure to its table, its step, and the files behind that."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from subtype_assets.audit.lineage import Lineage, Step, renamed
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import scope_of

_SAME_AS = {"p_value": "p_value", "test": "test", "endpoint": "endpoint", "cohort": "population"}


@dataclass(frozen=True)
class SourceFile:
    """`owner` is a cohort with its version, or a study; `readers` are assets."""

    number: int
    owner: str
    written: str
    checksum: str
    readers: list[str]


def source_files(lineage: Lineage, steps: list[Step]) -> list[SourceFile]:
    """Cohorts' files first."""
    owners = {}
    for member in lineage.chain:
        for commit in member.commits:
            version = commit.summary.get("version")
            label = f"{commit.name}, version {version}" if version else f"study {commit.name}"
            owners[scope_of(renamed(lineage, member, commit.head))] = not version, label
    readers: dict[tuple[tuple[bool, str], str, str], list[str]] = {}
    for step in steps:
        for written, checksum in step.files.items():
            file = owners[scope_of(step.asset)], written, checksum
            readers.setdefault(file, []).append(step.asset)
    return [
        SourceFile(number, owner, written, checksum, assets)
        for number, (((_, owner), written, checksum), assets) in enumerate(
            sorted(readers.items()), 1
        )
    ]


def files_behind(steps: list[Step], files: list[SourceFile]) -> dict[str, list[SourceFile]]:
    """For each asset, the files that it or anything upstream of it read."""
    behind: dict[str, set[int]] = {}
    for step in steps:
        own = {file.number for file in files if step.asset in file.readers}
        behind[step.asset] = own.union(*(behind[key] for key in step.inputs))
    return {asset: [f for f in files if f.number in numbers] for asset, numbers in behind.items()}


def makers(lineage: Lineage) -> dict[str, list[str]]:
    """The assets that computed each published table. Publishing itself only names the groups."""
    study, found = lineage.study, {}
    drawn = {name for section in study.summary.get("sections", []) for name in section["tables"]}
    for name, pieces in sorted(study.tables.items()):
        if pieces[0].is_view or name in drawn:
            keys = [key for key, made in study.own.items() if name in made.tables]
            found[name] = [key for key in keys if key != study.head] or keys
    return found


def tested_in(lineage: Lineage, objects: Objects, claim: dict[str, Any]) -> list[str]:
    """The assets with a row of a finding's own test and p-value."""
    study = lineage.study

    def tests(key: str) -> Iterator[pd.DataFrame]:
        for table in study.own[key].tables.values():
            names = {name for name, _ in table.columns}
            if "p_value" in names and names & {"test", "verdict"} and table.is_view:
                yield objects.frame(table.hash)

    def holds(frame: pd.DataFrame) -> bool:
        shared = {c: claim[name] for c, name in _SAME_AS.items() if c in frame}
        given = {column: value for column, value in shared.items() if pd.notna(value)}
        return bool(frame[list(given)].eq(pd.Series(given)).all(axis=1).any())

    keys = [key for key in study.in_order if key != study.head and any(map(holds, tests(key)))]
    return keys or [study.head]
