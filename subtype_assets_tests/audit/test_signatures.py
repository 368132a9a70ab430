"""Signed releases and bundles, and forgeries that every checksum would pass."""

import hashlib
import json
import zipfile

import pytest
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from subtype_assets import InputError
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import canonical, digest
from subtype_assets_tests.audit.test_bundles import resummed
from subtype_assets_tests.lakes import subtype


def key_pair(folder, name, key=None, passphrase=None):
    key = key or ed25519.Ed25519PrivateKey.from_private_bytes(name.encode().ljust(32))
    locked = pem.BestAvailableEncryption(passphrase) if passphrase else pem.NoEncryption()
    private, public = folder / f"{name}.private.pem", folder / f"{name}.public.pem"
    private.write_bytes(key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, locked))
    public.write_bytes(
        key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
    )
    return private, public


def test_a_release_is_signed_by_its_key_alone(lake, tmp_path):
    (private, public), (_, other) = key_pair(tmp_path, "ours"), key_pair(tmp_path, "other")
    assert lake.verify(public_key=public).breaks == ["small@1 is not signed."]
    assert subtype(lake, "audit", "sign", "small@1", private).returncode == 0
    shown = subtype(lake, "audit", "verify", "small@1", "--public-key", public)
    assert shown.returncode == 0 and "small@1 is signed by key" in shown.stdout
    assert "no key that you gave" in lake.verify(public_key=other).breaks[0]
    assert not lake.verify(public_key=[other, public]).breaks
    assert "not checked" in lake.verify().notes[-1]


def test_a_rewritten_chain_loses_its_signature(lake, tmp_path):
    private, public = key_pair(tmp_path, "ours")
    lake.sign("small@1", private)
    previous = "0" * 64
    for listed in Ledger(lake.layout).listing:
        path = lake.layout.ledger / listed.file_name
        entry = json.loads(path.read_bytes()) | {"previous": previous}
        entry |= {"time": "2001-01-01T00:00:00.000+00:00"} if listed.kind == "release" else {}
        del entry["hash"]
        previous = entry["hash"] = digest(entry)
        path.write_bytes(canonical(entry) + b"\n")
    assert not lake.verify().breaks
    assert "is false" in lake.verify(public_key=public).breaks[0]


def test_a_bundles_signature_covers_its_dossier(lake, tmp_path):
    private, public = key_pair(tmp_path, "ours")
    signed = lake.sign("small@1", private)
    bundle = lake.export_bundle("small@1", sign=private).file
    found = lake.verify(bundle, public_key=public)
    assert (found.breaks, found.signatures, found.bundle_key) == ([], [signed], signed.key)
    key = pem.load_pem_public_key(public.read_bytes())
    der = key.public_bytes(pem.Encoding.DER, pem.PublicFormat.SubjectPublicKeyInfo)
    assert signed.key == hashlib.sha256(der).hexdigest()

    zipfile.ZipFile(bundle).extractall(folder := tmp_path / "forged")
    signature = (folder / "SHA256SUMS.sig").rename(tmp_path / "aside")
    (folder / "dossier.html").write_text("All is well.")
    stripped = lake.verify(resummed(folder), public_key=public)
    assert not stripped.bundle_key and "no signature covers its dossier" in stripped.notes[-1]
    signature.rename(folder / "SHA256SUMS.sig")
    assert "changed after it was signed" in lake.verify(folder, public_key=public).breaks[0]


def test_keys_that_do_not_serve_are_named(lake, tmp_path, monkeypatch):
    private, public = key_pair(tmp_path, "locked", passphrase=b"sesame")
    curve = key_pair(tmp_path, "curve", ec.derive_private_key(7, ec.SECP256R1()))
    for wrong in (public, curve[0], lake.layout.releases / "small@1.json"):
        with pytest.raises(InputError, match="not a private Ed25519 key"):
            lake.sign("small@1", wrong)
    for wrong in (private, curve[1]):
        with pytest.raises(InputError, match="not a public Ed25519 key"):
            lake.verify(public_key=wrong)
    with pytest.raises(InputError, match="cannot be read"):
        lake.verify(public_key=tmp_path / "none.pem")
    for passphrase in ("", "barley"):
        monkeypatch.setenv("SUBTYPE_KEY_PASSPHRASE", passphrase)
        with pytest.raises(InputError, match="is encrypted"):
            lake.sign("small@1", private)
    monkeypatch.setenv("SUBTYPE_KEY_PASSPHRASE", "sesame")
    assert [lake.sign("small@1", private)] == lake.verify(public_key=public).signatures
