"""Ed25519 signatures of releases and bundles, checked against keys that the auditor holds.

A release's signature is a ledger entry. It signs the hash of the entry before it, and with that
all that the ledger had recorded. A bundle's is of its list of checksums, and so of every file.
"""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from subtype_assets.errors import InputError
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.releases import locate_release

PASSPHRASE = "SUBTYPE_KEY_PASSPHRASE"

_LONGEST_KEY = 100_000


@dataclass(frozen=True)
class Signature:
    """`key` is the public key's fingerprint, and `entry` the number of the ledger's entry."""

    release: str
    key: str
    entry: int
    time: str

    @classmethod
    def of(cls, entry: Entry) -> "Signature":
        return cls(entry["subject"], entry["key"], entry["number"], entry["time"])


def private_key(path: str | Path) -> Ed25519PrivateKey:
    pem, passphrase = _read(path), os.environ.get(PASSPHRASE, "").encode()
    is_encrypted = b"BEGIN ENCRYPTED PRIVATE KEY" in pem
    try:
        key = serialization.load_pem_private_key(pem, passphrase if is_encrypted else None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if isinstance(key, Ed25519PrivateKey):
        return key
    if is_encrypted and not key:
        raise InputError(f"{path} is encrypted. Set {PASSPHRASE} to its passphrase.")
    raise InputError(
        f"{path} is not a private Ed25519 key in PEM. Make one with "
        "`openssl genpkey -algorithm ed25519 -out private.pem`."
    )


def public_key(path: str | Path) -> Ed25519PublicKey:
    pem = _read(path)
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if isinstance(key, Ed25519PublicKey):
        return key
    raise InputError(
        f"{path} is not a public Ed25519 key in PEM. The signer makes one with "
        "`openssl pkey -in private.pem -pubout -out public.pem`."
    )


def fingerprint(key: Ed25519PublicKey) -> str:
    """The SHA-256 of the key in DER."""
    der = key.public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return hashlib.sha256(der).hexdigest()


def sign(ledger: Ledger, release: str, key: Ed25519PrivateKey) -> Signature:
    """Needs the lake's lock."""
    locate_release(ledger.layout, ledger, release)
    signature = key.sign(_statement(release, ledger.head_hash)).hex()
    signer = fingerprint(key.public_key())
    return Signature.of(ledger.append("signature", release, key=signer, signature=signature))


def check_releases(
    ledger: Ledger, releases: Iterable[str], keys: list[Ed25519PublicKey]
) -> tuple[list[Signature], list[str]]:
    """The signatures that hold, and a break for each release that none of the keys has signed."""
    held = {fingerprint(key): key for key in keys}
    found, breaks = [], []
    for release in releases:
        entries = list(map(ledger.read, ledger.about("signature", release)))
        ours = [entry for entry in entries if entry.get("key") in held]
        if not ours:
            fault = "is signed, but by no key that you gave" if entries else "is not signed"
            breaks.append(f"{release} {fault}.")
        for entry in ours:
            if _holds(entry, held[entry["key"]]):
                found.append(Signature.of(entry))
            else:
                breaks.append(
                    f"The signature of {release} (ledger entry {entry['number']:,}) is false: "
                    "it is forged, or the ledger before it was rewritten."
                )
    return found, breaks


def signer_of(content: bytes, signature: bytes, keys: list[Ed25519PublicKey]) -> str | None:
    """The fingerprint of the key that signed, if it is one of these."""
    for key in keys:
        try:
            key.verify(signature, content)
        except InvalidSignature:
            continue
        return fingerprint(key)
    return None


def _holds(entry: Entry, key: Ed25519PublicKey) -> bool:
    try:
        signature = bytes.fromhex(entry["signature"])
    except (KeyError, TypeError, ValueError):
        return False
    return bool(signer_of(_statement(entry["subject"], entry["previous"]), signature, [key]))


def _statement(release: str, head: str) -> bytes:
    return f"subtype-assets release {release} {head}\n".encode()


def _read(path: str | Path) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(_LONGEST_KEY)
    except OSError as error:
        raise InputError(f"The key {path} cannot be read: {error.strerror}.") from None
