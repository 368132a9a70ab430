"""Keyed hashes, by which a lake knows a removed patient again without keeping the id.

A token is LENGTH:HMAC. The length lets text be searched for an id that is no longer known.
"""

import hmac
import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from subtype_assets.audit.people.person import SHORTEST, Person, form, is_distinctive
from subtype_assets.errors import InputError
from subtype_assets.store.files import publish_secret
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger

KEY = "key"
VALUES = "values"

_KINDS = ("patient", "sample")
_CELL = re.compile(r"[^\t\r\n,;]+")
_QUOTED = re.compile(r"""'([^'\n]*[,;][^'\n]*)'|"([^"\n]*[,;][^"\n]*)\"""")
_ESCAPED_QUOTE = re.compile(r"""(?:\\+|(['"])(?=\1))(?=['"])""")
_LONG_LINE = 2000
_NUMBERS = str.maketrans("", "", "0123456789.,;+-eENAna\t\r ")


def tokens_of(layout: Layout, person: Person) -> list[str]:
    """The person's tokens, and one that proves the key."""
    key = _key(layout)
    tokens = {_token(key, KEY, "")}
    for kind, ids in zip(_KINDS, (person.patients, person.samples), strict=True):
        # Where 007 and 7 are two people, only the very spelling may count.
        tokens |= {_token(key, kind, f"={i}" if form(i) in person.others else form(i)) for i in ids}
    return sorted(tokens)


def tokens_of_values(layout: Layout, hashes: Iterable[str]) -> list[str]:
    key = _key(layout)
    return sorted({_token(key, KEY, ""), *(_token(key, VALUES, text) for text in hashes)})


def _key(layout: Layout) -> bytes:
    """The lake's first call makes it."""
    path = layout.store / KEY
    if not path.exists():
        publish_secret(path)
    return path.read_bytes()


def require_key(ledger: Ledger) -> None:
    """Stop if the key of earlier removals is gone: a new one would let those patients back."""
    for entry in ledger.entries("withdrawal", "erasure"):
        Tokens(ledger.layout, entry["patient"])


def _token(key: bytes, kind: str, text: str) -> str:
    message = f"{kind}:{text}".encode(errors="replace")
    return f"{len(text)}:{hmac.digest(key, message, 'sha256')[:16].hex()}"


class Tokens:
    """Tells which ids are those of removed patients."""

    def __init__(self, layout: Layout, tokens: Collection[str]) -> None:
        self._tokens = frozenset(tokens)
        path = layout.store / KEY
        self._key = path.read_bytes() if tokens and path.is_file() else b""
        proofs = {token for token in tokens if token.startswith("0:")}
        if tokens and proofs != {_token(self._key, KEY, "")}:
            raise InputError(
                f"The lake's file store/{KEY} is missing or is another lake's, so withdrawn and "
                "erased patients cannot be recognised. Restore it from a backup."
            )

    def among(self, kind: str, ids: Iterable[str]) -> set[str]:
        """Those of these ids of patients, or of samples, that have a token."""
        return {
            i
            for i in (set(ids) if self._tokens else ())
            if any(_token(self._key, kind, text) in self._tokens for text in (form(i), f"={i}"))
        }

    def covers(self, samples: pd.DataFrame) -> np.ndarray:
        """For each row of sample and patient, whether it is a removed patient's.

        A sample's own token counts only once no table says whose it is.
        """
        patients = samples["patient"]
        orphans = patients[patients == samples["sample"]]
        removed = self.among("patient", patients) | self.among("sample", orphans)
        return patients.isin(removed).to_numpy(bool)

    def covers_patients(self, patients: pd.Series) -> np.ndarray:
        return self.covers(pd.DataFrame({"sample": patients, "patient": patients}))

    def named_in(self, texts: Iterable[str], others: frozenset[str] = frozenset()) -> Person:
        """The distinctive ids with a token that these texts hold, alone or within a word."""
        cells = {cell for text in texts for cell in _cells(text)}
        joined = "\n".join(cell for cell in cells if len(cell) >= SHORTEST)
        candidates: set[str] = set()
        for length in {int(token.partition(":")[0]) for token in self._tokens}:
            if length >= SHORTEST:
                word = rf"(?=([^\W_].{{{length - 2}}}[^\W_])(?![^\W_]))"
                candidates.update(re.findall(rf"(?<![^\W_])(?:X(?=[0-9]))?{word}", joined))
        ids = [i for i in candidates if is_distinctive(i) and form(i) not in others]
        patients, samples = (frozenset(self.among(kind, ids)) for kind in _KINDS)
        return Person(patients, samples, others)


def _cells(text: str) -> Iterable[str]:
    """With and without the escapes of quotes; less a wide matrix's numbers, most of its bytes."""
    for line in text.split("\n"):
        is_numbers = len(line) > _LONG_LINE and not line[200:].translate(_NUMBERS)
        line = line[:200] if is_numbers else line
        has_quotes = "'" in line or '"' in line
        for spelled in {line, _ESCAPED_QUOTE.sub("", line)} if has_quotes else [line]:
            yield from _CELL.findall(spelled)
            yield from map("".join, _QUOTED.findall(spelled)) if has_quotes else ()
