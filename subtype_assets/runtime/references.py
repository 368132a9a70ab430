"""Bringing named gene sets into a lake, once: from their owner, or from a file."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from subtype_assets.errors import InputError, RunError, SubtypeError
from subtype_assets.specs.references import COLLECTIONS
from subtype_assets.specs.study import parse_study
from subtype_assets.steps.graph.catalogue import definitions_in, read_definition
from subtype_assets.steps.graph.cohort import KEPT_FILES
from subtype_assets.steps.graph.references import installed, is_collection, pin_of
from subtype_assets.store.files import file_checksum, publish
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger


def fetch_references(layout: Layout, studies: Sequence[str] = ()) -> list[str]:
    """Fetch what these studies (default: all) name and the lake lacks; give what failed.

    It stops at a failure, since they all have one server. A replay reads only the kept sources.
    """
    for name in _named_by(layout, studies) if KEPT_FILES.get() is None else []:
        try:
            fetch_reference(layout, name)
        except SubtypeError as error:
            return [str(error)]
    return []


def fetch_reference(layout: Layout, name: str) -> None:
    """Nothing, if it is installed. One that was lost must come back with the same bytes."""
    if installed(ledger := Ledger(layout), name):
        return
    from subtype_assets.ingest.remote.delivery import without_secrets
    from subtype_assets.ingest.remote.fetch import fetch_file

    url, pin = COLLECTIONS[name].url, pin_of(ledger, name)
    remedy = f"Get the file another way, and use `subtype references {name} --from FILE`."
    with TemporaryDirectory() as folder:
        try:
            path = fetch_file(url, Path(folder))
        except RunError as error:
            raise RunError(f'Could not fetch the gene sets "{name}". {error} {remedy}') from None
        if pin and file_checksum(path) != pin["checksums"]:
            raise RunError(
                f'The gene sets "{name}" are pinned to {pin["file"]} with SHA-256 '
                f"{pin['checksums'][:12]}, and {without_secrets(url)} has other bytes. {remedy}"
            )
        install_reference(layout, name, path, without_secrets(url))


def install_reference(layout: Layout, name: str, path: Path, source: str = "a file") -> None:
    """Pin the name to this file, which must be a GMT."""
    from subtype_assets.ingest.gene_sets import read_gene_sets
    from subtype_assets.ingest.remote.files import safe_name

    sets, file = read_gene_sets(path, path.name), safe_name(path.name)
    facts = {"source": source, "file": file, "checksums": file_checksum(path), "sets": len(sets)}
    with layout.lock():
        publish(layout.references / name / file, path.read_bytes())
        pin = pin_of(ledger := Ledger(layout), name)
        if not pin or any(pin[key] != facts[key] for key in ("file", "checksums")):
            ledger.append("fetch", f"references/{name}", **facts)


def _named_by(layout: Layout, studies: Sequence[str]) -> list[str]:
    """A file that cannot be read is passed over here; the run reports it."""
    files = definitions_in(layout.studies)
    waiting, named = list(studies or files), []
    for study in waiting:
        with suppress(InputError):
            text = read_definition(files.pop(study)) if study in files else ""
            if any(word in text for word in ("gene_sets", "mirna_targets", "within")):
                spec = parse_study(text, study)
                named += [*spec.gene_sets, spec.profiles.mirna_targets or ""] * (not spec.release)
                waiting += [spec.parent] if spec.parent else []
    return [name for name in dict.fromkeys(named) if is_collection(layout, name)]
