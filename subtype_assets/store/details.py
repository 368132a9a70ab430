"""The part of a ledger entry that is computed from patients: hashes, row counts and summaries.

It lies in a file of its own, with a salt, and the entry holds only that file's hash, its seal. So
an erasure can put another in its place, and the chain neither breaks nor tells what was there.
"""

import hashlib
import json
import os
import re
from pathlib import Path

from subtype_assets.store.chain import BrokenLedger, Entry
from subtype_assets.store.files import publish
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import canonical

FIELDS = {
    "build": ("recipe", "artefact"),
    "failure": ("recipe",),
    "commit": ("artefacts",),
    "erasure": ("objects",),
    "repair": ("restored", "lost", "tables"),
}

_SHOWN = 16
_FILE_NAME = re.compile(r"([0-9]{8})\.([0-9a-f]{16})(?:\.([0-9a-f]{64}))?\.json")


class Details:
    """Files named NUMBER.SEAL.RECIPE.json, so that the folder's listing is an index of recipes."""

    def __init__(self, layout: Layout) -> None:
        self._folder = layout.details
        self._seen: set[str] = set()
        self._names: dict[tuple[int, str], str] = {}
        self._by_recipe: dict[str, set[int]] = {}

    def catch_up(self) -> None:
        names = os.listdir(self._folder) if self._folder.is_dir() else []  # noqa: PTH208
        for name in set(names) - self._seen:
            self._take_in(name)

    def of_recipe(self, recipe: str) -> list[int]:
        """The numbers of the entries that may have it. A kill can leave a file of no entry."""
        return sorted(self._by_recipe.get(recipe, ()))

    def path(self, number: int, seal: str) -> Path:
        unlisted = f"{number:08d}.json"
        return self._folder / self._names.get((number, str(seal)[:_SHOWN]), unlisted)

    def read(self, number: int, seal: str) -> Entry:
        try:
            content = self.path(number, seal).read_bytes()
        except FileNotFoundError:
            raise BrokenLedger(f"Ledger entry {number:,} has lost its details.") from None
        if hashlib.sha256(content).hexdigest() != seal:
            raise BrokenLedger(f"Ledger entry {number:,} has details that were edited.")
        return json.loads(content)["details"]

    def write(self, number: int, details: Entry) -> str:
        """Gives the seal. The caller syncs the folder before it records that."""
        content = canonical({"details": details, "salt": os.urandom(16).hex()}) + b"\n"
        seal = hashlib.sha256(content).hexdigest()
        parts = f"{number:08d}", seal[:_SHOWN], details.get("recipe"), "json"
        name = ".".join(filter(None, parts))
        publish(self._folder / name, content)
        self._take_in(name)
        return seal

    def _take_in(self, name: str) -> None:
        self._seen.add(name)
        if found := _FILE_NAME.fullmatch(name):
            self._names[int(found[1]), found[2]] = name
            self._by_recipe.setdefault(found[3], set()).add(int(found[1]))
