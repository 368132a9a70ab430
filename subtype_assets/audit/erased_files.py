"""The files beside the tables that hold one patient: sources, downloads, exports and the like."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from subtype_assets.audit.contents import may_hold, members_of, texts
from subtype_assets.audit.erased_tables import Copies
from subtype_assets.audit.id_spaces import declared_space
from subtype_assets.audit.identity import id_rows
from subtype_assets.audit.person import Person, form
from subtype_assets.audit.redaction import Inexact, Redactor
from subtype_assets.audit.removals import removed_from
from subtype_assets.audit.tokens import KEY, Tokens
from subtype_assets.errors import InputError
from subtype_assets.folders import files_in
from subtype_assets.specs.base import expand
from subtype_assets.store.files import publish
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Source
from subtype_assets.store.sources import kept_files


@dataclass
class Changes:
    """Files that the ledger does not list, each of which gives way to a copy or to nothing."""

    copies: dict[Path, Path | None] = field(default_factory=dict)

    def delete(self, paths: Iterator[Path] | list[Path]) -> None:
        self.copies |= dict.fromkeys(path for path in paths if path.is_file())

    def apply(self) -> None:
        """It can be repeated after a kill."""
        for path, copy in self.copies.items():
            if not copy:
                path.unlink(missing_ok=True)
            else:
                publish(path, copy.read_bytes())


@dataclass(frozen=True)
class Read:
    """A source as one scope read it. `is_listed`: the step gave rows of the patient."""

    scope: str
    written: str
    source: Source
    is_listed: bool


def sources_read(ledger: Ledger, scopes: dict[str, Person], copies: Copies) -> list[Read]:
    reads = []
    for scope in scopes:
        for made in (made for commit in ledger.history(scope) for made in commit.own.values()):
            changed = copies.get(scope, {})
            lost = any(t.hash in changed and t.ids for t in made.tables.values())
            settings = made.params.get("settings") or {}
            view = settings.get("views", {}).get(made.params.get("part"), settings)
            genes = view.get("genes") or {}
            for written, source in made.sources.items():
                is_listed = lost and scope.startswith("cohorts/") and written != genes.get("path")
                reads.append(Read(scope, written, source, is_listed))
    return sorted(set(reads), key=lambda read: (not read.is_listed, read.scope, read.written))


def redact_sources(
    layout: Layout, reads: list[Read], scopes: dict[str, Person], whole: Person, staging: Path
) -> dict[str, str | None]:
    """Write the copies; give each one's checksum, or None, by that of its source."""
    copies: dict[str, str | None] = {}
    for read in reads:
        files = kept_files(layout, read.source)
        kept = files.pop("", None)
        if not kept or not kept.exists() or kept.name in copies:
            continue
        person = scopes[read.scope]
        held = files.values() if read.source.is_folder else []
        if any(may_hold(path, person, read.is_listed) for path in [kept, *held]):
            # A file may serve several cohorts, whose rows must be known for other people's.
            person = Person(person.patients, person.samples | whole.samples, whole.others)
            redactor = Redactor(person, staging)
            copies[kept.name] = redactor.copy(files if read.source.is_folder else kept)
    return copies


def own_files(layout: Layout, reads: list[Read], scopes: dict[str, Person]) -> list[str]:
    """The user's files that hold the patient, and those that cannot be looked at."""
    found = set()
    for read in reads:
        try:
            path = (layout.root / read.scope.split("/")[0] / expand(read.written)).resolve()
        except InputError:
            found.add(f"{read.written} (not searched: its variable is not set)")
            continue
        is_new = str(path) not in found and path.exists() and not path.is_relative_to(layout.store)
        if is_new and may_hold(path, scopes[read.scope], read.is_listed):
            found.add(str(path))
    for scope, person in scopes.items():
        found.update(str(p) for p in layout.root.glob(f"{scope}.y*ml") if may_hold(p, person))
    return sorted(found)


def side_changes(
    layout: Layout, scopes: dict[str, Person], copies: Copies, whole: Person, staging: Path
) -> Changes:
    """Downloads, reports, exports, Dagster's storage, and whatever else lies in the store."""
    changes, exports = Changes(), layout.root / "exports"
    for scope, person in scopes.items():
        kind, name = scope.split("/")
        if kind == "studies" and scope in copies:
            changes.delete((exports / name).rglob("*"))
        folder = layout.downloads / name
        if kind == "cohorts" and folder.is_dir() and may_hold(folder, person, scope in copies):
            try:
                changes.copies |= _download_changes(folder, person, staging).copies
            except Inexact:
                changes.delete(folder.rglob("*"))
    spared = {s.split("/")[1] for s in Ledger(layout).subjects("commit") if s not in scopes}
    for path in filter(Path.is_file, exports.rglob("*")):
        if path.relative_to(exports).parts[0] not in spared and path not in changes.copies:
            is_in = whole.is_in if whole.is_searchable else whole.may_be_a_cell_of
            changes.delete([path] if whole.is_in(path.name) or any(map(is_in, texts(path))) else [])
    changes.delete(
        [p for p in files_in(layout.reports) if p.stem not in spared and may_hold(p, whole)]
    )
    listed = {layout.objects, layout.sources, layout.ledger, layout.downloads, layout.store / KEY}
    for path in layout.store.iterdir():
        if path not in listed and not staging.is_relative_to(path) and may_hold(path, whole):
            changes.delete([p for p in [path, *path.rglob("*")] if p.name != "dagster.yaml"])
    return changes


def redact_download(layout: Layout, cohort: str) -> None:
    """Take erased patients out of a new delivery, if that can be done exactly. Needs the lock."""
    ledger, folder = Ledger(layout), layout.downloads / cohort
    if not (tokens := removed_from(ledger, cohort, declared_space(ledger, cohort)).erased):
        return
    rows = [id_rows(m, Objects(layout)) for m in ledger.history(f"cohorts/{cohort}")[-1:]]
    others = frozenset(form(i) for frame in rows for i in frame.stack())
    person = Tokens(layout, tokens).named_in(texts(folder / "files"), others)
    with TemporaryDirectory(dir=layout.store) as staging:
        try:
            changes = _download_changes(folder, person, Path(staging)) if person.ids else Changes()
        except Inexact:
            return  # the cohort's steps still keep the patient out of its tables and kept sources
        changes.apply()


def _download_changes(folder: Path, person: Person, staging: Path) -> Changes:
    files = members_of(folder / "files")
    kept = Redactor(person, staging).members(files)
    changes = Changes({p: kept.get(name) for name, p in files.items() if kept.get(name) != p})
    # The cache's files are links to the delivery's, each with a note beside it.
    spared = {path.stat().st_ino for name, path in files.items() if kept.get(name) == path}
    cached = list((folder / "cache").glob("*"))
    stems = {path.name for path in cached if path.stat().st_ino in spared}
    changes.delete([path for path in cached if path.name.removesuffix(".json") not in stems])
    for record in folder.glob("*.json"):
        if person.is_in(text := record.read_text()):
            changes.copies[record] = staging / f"{folder.name}.{record.name}"
            (staging / f"{folder.name}.{record.name}").write_text(person.scrub(text))
    return changes
