"""The files beside the tables that hold one patient: sources, downloads, exports and the like."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from subtype_assets.audit.contents import may_hold, texts
from subtype_assets.audit.erasure.added_frames import SAVED, redact_saved
from subtype_assets.audit.erasure.changes import Changes
from subtype_assets.audit.erasure.downloads import download_changes, redact_download
from subtype_assets.audit.erasure.erased_tables import RedactedTables
from subtype_assets.audit.erasure.handed_out import handouts
from subtype_assets.audit.erasure.redaction import Redactor, id_columns
from subtype_assets.audit.people.id_spaces import declared_space
from subtype_assets.audit.people.identity import id_rows
from subtype_assets.audit.people.person import Person, form
from subtype_assets.audit.people.removals import removed_from
from subtype_assets.audit.people.tokens import KEY, Tokens
from subtype_assets.errors import InputError
from subtype_assets.folders import files_in
from subtype_assets.specs.base import expand
from subtype_assets.store.files import file_checksum
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest, Source
from subtype_assets.store.salt import SALT
from subtype_assets.store.sources import kept_files


@dataclass(frozen=True)
class SourceRead:
    """A source as one scope read it. `is_listed`: the step gave rows of the patient."""

    scope: str
    written: str
    source: Source
    is_listed: bool
    id_columns: tuple[str, ...]


def sources_read(
    ledger: Ledger, scopes: dict[str, Person], copies: RedactedTables
) -> list[SourceRead]:
    reads = []
    for scope in scopes:
        for made in (made for commit in ledger.history(scope) for made in commit.own.values()):
            changed = copies.get(scope, {})
            lost = any(t.hash in changed and t.ids for t in made.tables.values())
            settings = made.params.get("settings") or {}
            view = settings.get("views", {}).get(made.params.get("part"), settings)
            genes, columns = view.get("genes") or {}, tuple(id_columns(settings))
            for written, source in made.sources.items():
                has_ids = scope.startswith("cohorts/") or "labels" in settings
                is_listed = lost and has_ids and written != genes.get("path")
                reads.append(SourceRead(scope, written, source, is_listed, columns))
    return sorted(set(reads), key=lambda read: (not read.is_listed, read.scope, read.written))


def redact_sources(
    ledger: Ledger, reads: list[SourceRead], scopes: dict[str, Person], whole: Person, staging: Path
) -> dict[str, str | None]:
    """Write the copies; give each one's checksum, or None, by that of its source."""
    copies: dict[str, str | None] = {}
    layout, lost = ledger.layout, ledger.lost
    for read in reads:
        files = kept_files(layout, read.source)
        kept = files.pop("", None)
        if not kept or kept.name in copies:
            continue
        if not _are_whole(layout, [kept, *files.values()], lost):
            copies |= {kept.name: None} if read.is_listed else {}  # so that no repair restores it
            continue
        person = scopes[read.scope]
        held = files.values() if read.source.is_folder else []
        if any(may_hold(path, person, read.is_listed) for path in [kept, *held]):
            # A file may serve several cohorts, whose rows must be known for other people's.
            person = Person(person.patients, person.samples | whole.samples, whole.others)
            redactor = Redactor(person, staging, read.id_columns)
            copies[kept.name] = redactor.copy(files if read.source.is_folder else kept)
    return {old: new for old, new in copies.items() if new != old}


def _are_whole(layout: Layout, kept: list[Path], lost: set[str]) -> bool:
    """False if a repair has given one up. A search could miss the patient in a damaged one."""
    faulty = [path for path in kept if not path.exists() or file_checksum(path) != path.name]
    for path in faulty:
        if path.relative_to(layout.root).as_posix() not in lost:
            raise InputError(
                f"The kept source {path.name} is missing or damaged. Run `subtype repair`."
            )
    return not faulty


def own_files(layout: Layout, reads: list[SourceRead], scopes: dict[str, Person]) -> list[str]:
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
    ledger: Ledger, scopes: dict[str, Person], copies: RedactedTables, whole: Person, staging: Path
) -> Changes:
    """Downloads, reports, exports, bundles, and whatever else lies in the store."""
    layout, changes = ledger.layout, Changes()
    for scope, person in scopes.items():
        kind, name = scope.split("/")
        folder = layout.downloads / name
        if kind == "cohorts" and folder.is_dir() and may_hold(folder, person, scope in copies):
            columns = id_columns([m.artefacts[m.head].params for m in ledger.history(scope)[-1:]])
            changes.copies |= download_changes(folder, person, staging, columns).copies
    for handout in handouts(layout, ledger):
        scope, files = f"studies/{handout.study}", list(filter(Path.is_file, handout.files))
        if handout.study and scope not in scopes:
            continue
        is_loose = not handout.study and files != [layout.reports / "index.html"]
        if (handout.is_export and scope in copies) or any(
            _holds(p, whole, is_loose) for p in files
        ):
            changes.delete(files)
    listed = {layout.objects, layout.sources, layout.ledger, layout.downloads, layout.store / KEY}
    listed |= {layout.damaged, layout.details, layout.store / SALT}
    changes.delete(layout.damaged.glob("*"))
    for path in layout.store.iterdir():
        if path not in listed and not staging.is_relative_to(path) and may_hold(path, whole):
            changes.delete([p for p in [path, *path.rglob("*")] if p.name != "dagster.yaml"])
    return changes


def figure_files(ledger: Ledger, runs: list[Manifest], details: set[str]) -> Iterator[Path]:
    """The reports of these runs, and the bundles that hold one of these files of details."""
    layout = ledger.layout
    current = {head.number for head in ledger.heads()}
    for commit in (commit for commit in runs if commit.number in current):
        yield from (layout.reports / f"{name}.html" for name in (commit.name, "index"))
    for handout in handouts(layout, ledger) if details else []:
        yield from handout.files if details & handout.names else []


def added_changes(
    layout: Layout, reads: list[SourceRead], scopes: dict[str, Person], staging: Path
) -> dict[Path, Path]:
    """The redacted copy of each object that `add` saved, where one can be made."""
    copies = {}
    for written, scope in {read.written: read.scope for read in reads}.items():
        path = (layout.root / scope.split("/")[0] / written).resolve()
        is_ours = path.parent.parent == layout.added and path.suffix in SAVED
        if is_ours and path.is_file() and (copy := redact_saved(path, scopes[scope], staging)):
            copies[path] = copy
    return copies


def own_outputs(ledger: Ledger, whole: Person) -> list[str]:
    """The user's files that may hold the patient: among exports and reports, and saved tables."""
    layout = ledger.layout
    ours = {path for handout in handouts(layout, ledger) for path in handout.files}
    files = [*files_in(layout.exports), *files_in(layout.reports)]
    found = [p for p in files if p not in ours and p.is_file() and _holds(p, whole, True)]
    # These may be another cohort's sources, so a short id is no sign.
    saved = (p for p in sorted(layout.root.iterdir()) if p.suffix.lower() in (".csv", ".xlsx"))
    found += [p for p in saved if p not in ours and p.is_file() and _holds(p, whole, False)]
    return list(map(str, found))


def _holds(path: Path, person: Person, is_loose: bool) -> bool:
    is_in = person.may_be_a_cell_of if is_loose and not person.is_searchable else person.is_in
    return person.is_in(path.name) or any(map(is_in, texts(path)))


def redact_named(layout: Layout, cohort: str) -> None:
    """Take the distinctive ids that were erased from a cohort out of its download, unread."""
    ledger, files = Ledger(layout), layout.downloads / cohort / "files"
    if tokens := removed_from(ledger, cohort, declared_space(ledger, cohort)).erased:
        rows = [id_rows(m, Objects(layout)) for m in ledger.history(f"cohorts/{cohort}")[-1:]]
        others = frozenset(form(i) for frame in rows for i in frame.stack())
        person = Tokens(layout, tokens).named_in(texts(files), others)
        if person.ids and person.is_searchable:
            redact_download(layout, cohort, person, [])
