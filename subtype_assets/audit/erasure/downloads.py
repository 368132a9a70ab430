"""Taking erased patients out of a cohort's download."""

from pathlib import Path
from tempfile import TemporaryDirectory

from subtype_assets.audit.contents import members_of
from subtype_assets.audit.erasure.changes import Changes
from subtype_assets.audit.erasure.redacted_text import CannotRedact
from subtype_assets.audit.erasure.redaction import Redactor
from subtype_assets.audit.people.person import Person
from subtype_assets.errors import InputError
from subtype_assets.store.layout import Layout


class UnfitDownload(InputError):
    """It was deleted."""


def redact_download(layout: Layout, cohort: str, person: Person, columns: list[str]) -> None:
    """A download that cannot be redacted exactly is deleted, which is an error."""
    if not (folder := layout.downloads / cohort).is_dir():
        return
    with TemporaryDirectory(dir=layout.store) as staging:
        changes = download_changes(folder, person, Path(staging), columns)
        changes.apply()
    if not members_of(folder / "files"):
        raise UnfitDownload(
            "its download holds an erased patient in a file that cannot be redacted, so it was not "
            "kept. Download the files yourself, and name them by `path` in place of `source`."
        )


def download_changes(folder: Path, person: Person, staging: Path, columns: list[str]) -> Changes:
    files, changes = members_of(folder / "files"), Changes()
    try:
        kept = Redactor(person, staging, columns).members(files)
    except CannotRedact:
        changes.delete(folder.rglob("*"))
        return changes
    changes.copies = {p: kept.get(name) for name, p in files.items() if kept.get(name) != p}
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
