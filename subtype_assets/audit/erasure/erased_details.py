"""The ledger's details as they may stay after an erasure.

A guess can be tested against the hash of what is gone, so each such hash gives way to a random one,
the same wherever it stood. Row counts and summaries go with it.
"""

import json
import os
import re
from collections import defaultdict
from typing import Any

from subtype_assets.audit.erasure.erased_figures import Reach, identity_of
from subtype_assets.audit.erasure.erased_tables import RedactedTables
from subtype_assets.store.details import FIELDS
from subtype_assets.store.ledger import Entry, Ledger, with_copies
from subtype_assets.store.records import ERASED, owner_of

_HASH = re.compile("[0-9a-f]{64}")
_OBJECT = re.compile("(?<=store/objects/)[0-9a-f]{64}")
_KEPT_SUMMARY = ("title", "names", "given_names", "redacted_sources")


class Blinder:
    """Rewrites details, given the erasure's `copies`.

    Attributes
    ----------
    details
        The new ones, by the number of their entry.
    telling
        The names of the old files from which a subtype could be read.
    """

    def __init__(self, ledger: Ledger, reach: Reach, copies: RedactedTables) -> None:
        entries = list(ledger.entries(*FIELDS))
        self._aliases: dict[str, str] = defaultdict(lambda: os.urandom(32).hex())
        self._spared = {identity_of(made.recipe, made.summary) for made in reach.spared}
        self._replaced = {old for changed in copies.values() for old in changed}
        self._kept = {h for made in reach.apart for h in (made.recipe, *made.inputs.values())}
        for commit in ledger.commits():
            for key, made in commit.artefacts.items():
                after = with_copies(made, copies.get(owner_of(key), {}))
                self._kept.update(t.hash for t in after.tables.values())
                self._kept.update([after.content, *after.files.values()])
                self._aliases[made.content] = after.content  # what read it still points to it
        for entry in entries:
            self._kept.update(() if "details" in entry else _HASH.findall(json.dumps(entry)))
        self.details: dict[int, Entry] = {}
        self.telling: set[str] = set()
        for entry in (entry for entry in entries if "details" in entry):
            old = {name: entry[name] for name in FIELDS[entry["kind"]] if name in entry}
            if (new := self._blinded(entry)) != old:
                self.details[entry["number"]] = new
            if entry["kind"] == "build" and self._tells(old["artefact"], new["artefact"]):
                self.telling.add(ledger.details_file(entry["number"]).name)

    def copies(self, copies: RedactedTables) -> RedactedTables:
        """As an erasure's entry lists them."""
        return {
            scope: {self._hash(old): self._table(copy) for old, copy in changed.items()}
            for scope, changed in copies.items()
        }

    def _blinded(self, entry: Entry) -> Entry:
        match entry["kind"]:
            case "build":
                made = self._artefact(entry["asset"], entry["artefact"])
                return {"recipe": made["recipe"], "artefact": made}
            case "commit":
                listed = entry["artefacts"].items()
                return {"artefacts": {key: self._artefact(key, made) for key, made in listed}}
            case "erasure":
                return {"objects": self.copies(entry["objects"])}
            case "repair":
                paths = {
                    name: [_OBJECT.sub(lambda found: self._hash(found[0]), p) for p in entry[name]]
                    for name in ("restored", "lost")
                }
                return paths | {"tables": list(map(self._table, entry["tables"]))}
        return {"recipe": self._hash(entry["recipe"])} if "recipe" in entry else {}

    def _artefact(self, key: str, made: Entry) -> Entry:
        def in_params(found: re.Match[str]) -> str:
            return self._hash(found[0]) if found[0] in self._replaced else found[0]

        return made | {
            "recipe": self._hash(made["recipe"]),
            "params": json.loads(_HASH.sub(in_params, json.dumps(made["params"]))),
            "inputs": {alias: self._hash(content) for alias, content in made["inputs"].items()},
            "files": {path: self._hash(checksum) for path, checksum in made["files"].items()},
            "tables": {name: self._table(table) for name, table in made["tables"].items()},
            "summary": self._summary(key, made),
        }

    def _summary(self, key: str, made: Entry) -> dict[str, Any]:
        summary = made["summary"]
        if identity_of(made["recipe"], summary) in self._spared:
            return summary
        if key.startswith("studies/"):
            kept = {name: summary[name] for name in _KEPT_SUMMARY if name in summary}
            return kept | {ERASED: True} | ({"findings": []} if "findings" in summary else {})
        if "endpoints" in made["tables"]:  # its counts of events
            return {name: item for name, item in summary.items() if not isinstance(item, int)}
        return summary

    def _table(self, table: Entry) -> Entry:
        if table["hash"] in self._kept:
            return table
        blank = {"hash": self._aliases[table["hash"]], "checksum": "0" * 64}
        return table | blank | ({"rows": 0} if "rows" in table else {})

    def _hash(self, known: str) -> str:
        return known if known in self._kept else self._aliases[known]

    @staticmethod
    def _tells(old: Entry, new: Entry) -> bool:
        has_groups = any(table["groups"] for table in old["tables"].values())
        return has_groups and old["summary"] != new["summary"]
