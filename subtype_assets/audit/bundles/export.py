"""Writing a release's bundle."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from subtype_assets.audit.bundles import bundle
from subtype_assets.audit.bundles.crate import CRATE, WORKFLOW, describe_crate
from subtype_assets.audit.bundles.dossier import DOSSIER, FRONT, render_dossier, render_front
from subtype_assets.audit.bundles.provenance import PROV, describe_provenance
from subtype_assets.audit.contents import is_text, texts
from subtype_assets.audit.lineage import Lineage, steps_of
from subtype_assets.audit.people.identity import id_rows
from subtype_assets.audit.people.person import form, is_distinctive
from subtype_assets.audit.replay import withdrawn_patients
from subtype_assets.audit.signatures import private_key
from subtype_assets.audit.verification import checksums_of, verify
from subtype_assets.errors import InputError
from subtype_assets.ingest.ids import barcode_patient, canonical
from subtype_assets.store import history
from subtype_assets.store.files import file_checksum, publishing
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects


@dataclass(frozen=True)
class Exported:
    """The bundle's path and SHA-256, and the head hash of the ledger within it."""

    file: Path
    checksum: str
    head: str
    with_data: bool


def export(
    layout: Layout, release: str, out: Path | None, with_data: bool, sign: str | Path | None = None
) -> Exported:
    key = private_key(sign) if sign else None
    ledger, objects = Ledger(layout), Objects(layout)
    history.find_release(ledger, release)
    out = out or layout.make_exports() / f"{release}.zip"
    if out.suffix.lower() != ".zip" or out.is_dir():
        raise InputError(f"A bundle is a zip file. Name one, such as {release}.zip.")
    if breaks := verify(layout).breaks:
        raise InputError(f"The lake fails verification, so nothing is exported. {breaks[0]}")
    lineage = Lineage.named(ledger, release)
    steps = steps_of(ledger, lineage)
    stored = [f"store/ledger/{listed.file_name}" for listed in ledger.listing]
    stored += [f"store/details/{path.name}" for path in ledger.details_files()]
    stored += bundle.stored_files(layout, lineage, with_data)
    made = {
        DOSSIER: render_dossier(ledger, lineage, steps, stored, with_data),
        FRONT: render_front(lineage),
        bundle.REPORT: objects.frame(lineage.study.tables["files"][0].hash)["text"][0],
        bundle.INDEX: _json(asdict(bundle.Index(release, ledger.head_hash, with_data))),
        WORKFLOW: _json({k: v for m in lineage.chain for k, v in m.definitions.items()}),
        PROV: _json(describe_provenance(lineage, steps)),
    }
    if with_data:
        made[bundle.WITHDRAWN] = _json(withdrawn_patients(ledger, lineage))
    else:
        contents = {name: texts(layout.root / name) for name in stored}
        _require_no_ids(lineage, objects, contents | {n: iter([text]) for n, text in made.items()})
    sums = checksums_of(layout.root, stored) | {name: _sum(text) for name, text in made.items()}
    made[CRATE] = _json(describe_crate(lineage, steps, sums))
    sums[CRATE] = _sum(made[CRATE])
    made[bundle.SUMS] = "".join(f"{sums[name]}  {name}\n" for name in sorted(sums))
    with (
        publishing(out, is_private=with_data) as partial,
        zipfile.ZipFile(partial, "w", strict_timestamps=False) as zipped,
    ):
        for name, text in made.items():
            zipped.writestr(name, text, zipfile.ZIP_DEFLATED)
        if key:
            zipped.writestr(bundle.SIGNATURE, key.sign(made[bundle.SUMS].encode()))
        for name in stored:
            is_plain = is_text(layout.root / name)
            method = zipfile.ZIP_DEFLATED if is_plain else zipfile.ZIP_STORED
            zipped.write(layout.root / name, name, method, compresslevel=1)
    return Exported(out, file_checksum(out), ledger.head_hash, with_data)


def _json(value: Any) -> str:
    return json.dumps(value, indent=1) + "\n"


def _sum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _require_no_ids(lineage: Lineage, objects: Objects, contents: dict[str, Any]) -> None:
    """A title, a path or a reason is the user's own text, and could name a patient."""
    versions = [v for member in lineage.chain for v in member.family[0].cohorts.values()]
    rows = [id_rows(version, objects).stack() for version in versions]
    ids = {i for listed in rows for i in listed if is_distinctive(i) and re.search("[0-9]", i)}
    forms = {form(i) for i in ids if not i.isdigit()}
    for name, blocks in contents.items():
        if any(form(barcode_patient(canonical(word))) in forms for word in _words(blocks)):
            raise InputError(
                f"The bundle's {name} would name a patient, in a title, path or reason that "
                "someone wrote. It can only be exported --with-data."
            )


def _words(blocks: Iterable[str]) -> set[str]:
    """Each word, its parts between underscores, and each file name less its suffixes."""
    words = {word.strip(".-") for block in blocks for word in re.findall(r"[\w.-]{5,}", block)}
    short = (word for word in words if len(word) < 64)
    return {part for word in short for part in (word, word.partition(".")[0], *word.split("_"))}
