"""Laying out a release's definitions and kept sources as an empty lake, to be built again."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from subtype_assets.audit.comparison import Compared
from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.people.identity import id_rows
from subtype_assets.audit.people.withdrawn import withdrawn_in
from subtype_assets.errors import InputError
from subtype_assets.methods.naming import carry_names
from subtype_assets.store.files import publish
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest, Source
from subtype_assets.store.sources import kept_files, stored_files


@dataclass(frozen=True)
class Replay:
    """Each artefact's verdict, the tolerance of "equal", and how the software differs."""

    release: str
    artefacts: list[Compared]
    relative_tolerance: float
    absolute_tolerance: float
    software_changes: list[str]

    @property
    def is_reproduced(self) -> bool:
        return all(artefact.verdict != "different" for artefact in self.artefacts)


def require_replayable(ledger: Ledger, lineage: Lineage) -> None:
    for erasure in ledger.erasures:
        if lineage.name in erasure["releases"]:
            raise InputError(
                f"{lineage.name} no longer replays: a patient's data were erased from it "
                f"(ledger entry {erasure['number']:,})."
            )
    for made in lineage.artefacts.values():
        if not all(path.exists() for path in stored_files(ledger.layout, made)):
            raise InputError(f"{lineage.name} cannot be replayed: some of its files were lost.")
        for written, source in made.sources.items():
            if not kept_files(ledger.layout, source):
                raise InputError(
                    f'{lineage.name} cannot be replayed: "{written}" held an erased patient and '
                    "could not be redacted, so no copy is kept. Remove the patient from the file, "
                    "run, and release again."
                )


def withdrawn_patients(ledger: Ledger, lineage: Lineage) -> dict[str, list[str]]:
    """By cohort, who had withdrawn by the study's commit. With their ids a replay needs no key.

    Under RELEASE/COHORT are those who had by the commit of a release that it validates.
    """
    withdrawn = {}
    for cohort, version in cohorts_read(lineage).items():
        rows = id_rows(version, Objects(ledger.layout))
        if (has_left := withdrawn_in(ledger, version, lineage.study.number).covers(rows)).any():
            withdrawn[cohort] = sorted({*rows["patient"][has_left]})
    if earlier := lineage.validated:
        then = withdrawn_patients(ledger, earlier)
        withdrawn |= {f"{earlier.name}/{cohort}": ids for cohort, ids in then.items()}
    return withdrawn


def cohorts_read(lineage: Lineage) -> dict[str, Manifest]:
    """A study of a release also reads that release's discovery cohorts."""
    if not (earlier := lineage.validated):
        return lineage.family[0].cohorts
    found = {
        n: version for n, version in earlier.cohorts.items() if earlier.roles[n] == "discovery"
    }
    return found | lineage.cohorts


def carry_over(layout: Layout, validated: Lineage, scratch: Layout) -> None:
    """Put a release into an empty lake as it was locked, for a study that validates it.

    Of its validation cohorts only the records come, so that a study of those reads them anew.
    """
    assert validated.release
    file = f"releases/{validated.study.name}@{int(validated.name.partition('@')[2])}.json"
    with scratch.lock():
        ledger = Ledger(scratch)
        ledger.append("run", "1", run=1, reason="replay")
        for commit in validated.commits:
            artefacts = {key: made.to_json() for key, made in commit.artefacts.items()}
            listed = {"head": commit.head, "artefacts": artefacts, "edges": commit.edges}
            ledger.append("commit", commit.scope, run=1, **listed)
            is_read = commit is validated.study or validated.roles[commit.name] == "discovery"
            for made in commit.own.values() if is_read else [commit.artefacts[commit.head]]:
                for table in made.tables.values():
                    stored = Objects(layout).path(table.hash)
                    publish(scratch.objects / stored.name, stored.read_bytes())
        publish(scratch.root / file, (layout.root / file).read_bytes())
        facts = {"study": validated.study.name, "checksum": validated.release["checksum"]}
        ledger.append("release", validated.name, run=1, file=file, **facts)


def lay_out(layout: Layout, lineage: Lineage, scratch: Layout) -> dict[tuple[str, str], Path]:
    """Write the YAML files and sources; give the sources by cohort ("" for the study) and path."""
    objects = Objects(layout)
    files: dict[tuple[str, str], Path] = {}
    studies = {member.study.scope: member for member in lineage.family}
    for commit in lineage.commits:
        definition = json.loads(objects.frame(commit.tables["definition"][0].hash)["json"][0])
        cohort = "" if commit.scope in studies else commit.name
        if not cohort:
            definition |= _resolved(studies[commit.scope], definition)
        _write_definition(scratch, commit, definition)
        for written, source in {
            w: s for m in commit.own.values() for w, s in m.sources.items()
        }.items():
            if (cohort, written) not in files:
                folder = scratch.root / "data" / str(len(files))
                files[cohort, written] = restore_source(layout, source, written, folder)
    return files


def software_changes(released: Lineage, rebuilt: Lineage) -> list[str]:
    old, new = released.libraries, rebuilt.libraries
    changes = [f"{n} {old[n]} is now {new[n]}" for n in old if new.get(n, old[n]) != old[n]]
    codes = {key: made.code for key, made in rebuilt.artefacts.items()}
    if count := sum(codes.get(key) != made.code for key, made in released.artefacts.items()):
        changes.append(f"the code of {count} of {len(released.artefacts)} steps has changed")
    return changes


def _resolved(lineage: Lineage, definition: dict[str, Any]) -> dict[str, Any]:
    """Cohorts without patterns or pins, and a parent's node by the letters of an empty lake."""
    roles = lineage.roles
    resolved: dict[str, Any] = {
        role: [cohort for cohort in roles if roles[cohort] == role]
        for role in ("discovery", "validation")
    }
    if definition.get("names") and not definition["release"]:
        letters = _fresh_letters(lineage)
        # Every subtype is named as it was shown, so that its name does not depend on its letter.
        given = lineage.study.summary["given_names"]
        resolved["names"] = {letters[letter]: name for letter, name in given.items()}
    if lineage.parent and lineage.parent.study.has_letters:
        letters = _fresh_letters(lineage.parent)
        study, _, node = definition["within"].partition("/")
        node = re.sub("[A-Z]+", lambda found: letters[found[0]], node)
        resolved["within"] = f"{study}/{node}"
    return resolved


def _fresh_letters(lineage: Lineage) -> dict[str, str]:
    """For each of a study's letters, the one that an empty lake gives that subtype."""
    names = lineage.study.summary["names"]
    fresh = carry_names({name: group for group, name in names.items()}, {}, ())
    return {name: fresh[group] for group, name in names.items()}


def _write_definition(scratch: Layout, commit: Manifest, definition: dict[str, Any]) -> None:
    offline = {key: value for key, value in definition.items() if key not in ("source", "refresh")}
    folder = scratch.studies if commit.scope.startswith("studies/") else scratch.cohorts
    publish(folder / f"{commit.name}.yaml", yaml.safe_dump(offline, sort_keys=False).encode())


def restore_source(layout: Layout, source: Source, written: str, folder: Path) -> Path:
    """Under its old name, from which readers tell the format."""
    name = PurePosixPath(written.replace("\\", "/")).name
    target = folder / (name if name.strip(".") and "$" not in name else f"file{source.suffix}")
    kept = kept_files(layout, source)
    for inner, copy in kept.items():
        if bool(inner) == source.is_folder:
            if not (path := (target / inner).resolve()).is_relative_to(folder):
                raise InputError(f'"{written}" has a member that lies outside it.')
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(copy, path)
    return target
