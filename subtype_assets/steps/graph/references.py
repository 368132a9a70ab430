"""Named gene sets in a lake: the ledger pins each to a file in references/ and its checksum."""

from difflib import get_close_matches
from pathlib import Path

from subtype_assets.errors import InputError
from subtype_assets.specs.references import COLLECTIONS
from subtype_assets.steps.graph.cohort import KEPT_FILES, locate
from subtype_assets.store.chain import Entry
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.sources import Sources


def is_collection(layout: Layout, written: str) -> bool:
    """A file of that name beside the study goes first."""
    return written in COLLECTIONS and not (layout.studies / written).is_file()


def pin_of(ledger: Ledger, name: str) -> Entry | None:
    return ledger.latest("fetch", f"references/{name}")


def installed(ledger: Ledger, name: str) -> Path | None:
    """The collection's file, if it is there with the bytes that were pinned."""
    if not (pin := pin_of(ledger, name)):
        return None
    path = ledger.layout.references / name / pin["file"]
    is_whole = path.is_file() and Sources(ledger.layout).checksum(path) == pin["checksums"]
    return path if is_whole else None


def locate_file(ledger: Ledger, written: str) -> Path:
    """The file, or the named collection, that a study refers to."""
    if KEPT_FILES.get() is not None or not is_collection(ledger.layout, written):
        try:
            return locate(ledger.layout.studies, written)
        except InputError as error:
            close = get_close_matches(written.lower().removesuffix(".gmt"), COLLECTIONS, 1, 0.8)
            hint = "".join(f' For MSigDB\'s gene sets, write "{name}".' for name in close)
            raise InputError(f"{error}{hint}") from None
    if not (path := installed(ledger, written)):
        raise InputError(
            f'the gene sets "{written}" are not installed, or their file was changed. Use '
            f"`subtype references {written}`, with `--from FILE` if this machine is offline."
        )
    return path


def editions(ledger: Ledger, names: list[str]) -> dict[str, str]:
    """The file behind each of these that is a named collection."""
    pins = {name: pin_of(ledger, name) for name in names if is_collection(ledger.layout, name)}
    return {name: pin["file"] for name, pin in pins.items() if pin}
