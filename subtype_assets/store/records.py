"""What the ledger says about a table, an artefact and a commit. None of it names a patient."""

import hashlib
import hmac
import json
import re
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

from subtype_assets.errors import InputError

# A condition or a recoding may name patients, so the ledger holds only its keyed hash.
PRIVATE_KEYS = frozenset(
    {"condition", "conditions", "rows", "where", "reference", "recode", "ignore"}
)

# In a summary, says that an erasure has taken the figures.
ERASED = "is_erased"


def canonical(value: Any) -> bytes:
    """JSON with one spelling for each value."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def require_hash(text: str) -> str:
    """Hashes become file names, and a ledger may come from a stranger's bundle."""
    if not re.fullmatch("[0-9a-f]{64}", text):
        raise InputError("The ledger is damaged: it names a file by something other than a hash.")
    return text


def blind(value: Any, salt: bytes | None) -> str:
    """A hash that only the salt's holder can test a guess against. Format 1 had no salt."""
    if salt is None:
        return f"sha256:{digest(value)}"
    return f"hmac:{hmac.digest(salt, canonical(value), 'sha256')[:16].hex()}"


def redact(value: Any, salt: bytes | None) -> Any:
    """Settings as the ledger may hold them."""
    if isinstance(value, dict):
        return {
            key: blind(item, salt) if key in PRIVATE_KEYS and item else redact(item, salt)
            for key, item in value.items()
        }
    return [redact(item, salt) for item in value] if isinstance(value, list | tuple) else value


def is_private(settings: Any) -> bool:
    """Whether they hold a condition, a recoding or a list of what to ignore."""
    return canonical(redact(settings, b"")) != canonical(settings)


@dataclass(frozen=True)
class Stored:
    """One Parquet object.

    Attributes
    ----------
    hash
        Of the content, whatever wrote it. It names the file.
    checksum
        SHA-256 of the file's bytes.
    columns
        Name and type of each column, in order.
    ids, groups
        The columns that hold patient or sample ids, and those that hold names of groups.
    is_view
        Whether SQL shows it.
    is_content
        False for side notes, such as source row numbers, whose change makes nothing stale.
    """

    hash: str
    checksum: str
    rows: int
    row: str
    columns: list[list[str]]
    ids: list[str]
    groups: list[str]
    is_view: bool
    is_content: bool

    def __post_init__(self) -> None:
        require_hash(self.hash)

    @property
    def is_matrix(self) -> bool:
        return self.columns[-1][1].startswith("float[")

    @property
    def width(self) -> int:
        """A matrix's number of features."""
        return int(self.columns[-1][1].removeprefix("float[").removesuffix("]"))


@dataclass(frozen=True)
class Source:
    """An input file, or a folder, whose checksum is then that of its listing.

    `suffix` tells the format where the path as written does not, as in ${COUNTS}.
    """

    checksum: str
    is_folder: bool
    suffix: str = ""

    def __post_init__(self) -> None:
        require_hash(self.checksum)


@dataclass(frozen=True)
class Artefact:
    """What a step made, and all that it was made from.

    Attributes
    ----------
    recipe
        Hash of the step's code, parameters, sources and inputs: its key in the memo.
    inputs
        The content hash of each input, by the name under which the step read it.
    marks
        Tags that pass from an artefact to everything made from it.
    summary
        Figures and notes for people to read.
    files
        Checksums of what a drawing step writes beside the store, by path within the lake.
    """

    recipe: str
    step: str
    code: str
    libraries: dict[str, str]
    params: dict[str, Any]
    sources: dict[str, Source]
    inputs: dict[str, str]
    marks: list[str]
    tables: dict[str, Stored]
    summary: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)

    @cached_property
    def content(self) -> str:
        return digest({name: table.hash for name, table in self.tables.items() if table.is_content})

    @property
    def is_erased(self) -> bool:
        return ERASED in self.summary

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> "Artefact":
        tables = {name: Stored(**table) for name, table in given["tables"].items()}
        sources = {name: Source(**source) for name, source in given["sources"].items()}
        return cls(**{**given, "tables": tables, "sources": sources})


def scope_of(key: str) -> str:
    """The cohort or study that an asset belongs to: the first two parts of its key."""
    return "/".join(key.split("/", 2)[:2])


def is_borrowed(key: str) -> bool:
    """Whether an asset is a copy of a release's, whose tables are no results of its own scope."""
    return key.removeprefix(scope_of(key)).startswith("/released/")


def owner_of(key: str) -> str:
    """As `scope_of`, less the version of a pinned cohort."""
    return scope_of(key).partition("@")[0]


@dataclass(frozen=True)
class Manifest:
    """One commit: every artefact of a cohort or study, and those upstream that it was made from.

    Attributes
    ----------
    head
        The key of the step that committed.
    edges
        For each asset, the key of each of its inputs.
    number
        That of its entry in the ledger.
    """

    scope: str
    run: int
    time: str
    head: str
    artefacts: dict[str, Artefact]
    edges: dict[str, dict[str, str]]
    number: int = 0

    @property
    def name(self) -> str:
        return self.scope.split("/")[1]

    @property
    def summary(self) -> dict[str, Any]:
        """That of the step that committed, with the report's once it is drawn."""
        return (self.report.summary if self.report else {}) | self.artefacts[self.head].summary

    @property
    def is_erased(self) -> bool:
        """Whether an erasure has left of a study's results only the other patients' calls."""
        return self.artefacts[self.head].is_erased

    @property
    def has_letters(self) -> bool:
        """Whether a study's groups were given their names at the commit, and had none before."""
        is_named = any(group != name for group, name in self.summary["names"].items())
        return is_named and "labels" in self.tables and not self.summary.get("has_classes")

    @property
    def report(self) -> Artefact | None:
        return self.artefacts.get(f"{self.scope}/report")

    @property
    def parent(self) -> "Manifest | None":
        """What this commit was made from of the study that it lies within, if any."""
        if not (inputs := self.edges.get(f"{self.scope}/within")):
            return None
        return replace(self, scope=scope_of(inputs["letters"]), head=inputs["letters"])

    @cached_property
    def own(self) -> dict[str, Artefact]:
        """The artefacts of the scope itself."""
        return {key: made for key, made in self.artefacts.items() if scope_of(key) == self.scope}

    @property
    def in_order(self) -> list[str]:
        """The keys of its own artefacts, each after its inputs."""
        inputs = {key: self.edges[key].values() for key in self.own}
        return [key for key in TopologicalSorter(inputs).static_order() if key in self.own]

    @cached_property
    def tables(self) -> dict[str, list[Stored]]:
        """The pieces of each table. The committing step's copy of a table replaces all others."""
        pieces: dict[str, list[Stored]] = {}
        for key, made in self.own.items():
            for name, table in () if is_borrowed(key) else made.tables.items():
                pieces.setdefault(name, []).append(table)
        return pieces | {name: [table] for name, table in self.own[self.head].tables.items()}
