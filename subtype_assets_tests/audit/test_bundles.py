"""Bundles: what they hold, their standards, and replay."""

import hashlib
import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.plans.prespecification import validations
from subtype_assets.steps.graph.cohort import KEPT_FILES
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.audit.scenes import PLANTED, holders
from subtype_assets_tests.browser import check_report
from subtype_assets_tests.lakes import add_cohort, build, edit, subtype, write


@pytest.fixture(scope="module")
def bundle(released, tmp_path_factory):
    out = tmp_path_factory.mktemp("bundle") / "small.zip"
    assert subtype(released, "audit", "export", "small@1", "--out", out).returncode == 0
    return out


@pytest.fixture
def unpacked(bundle, tmp_path):
    zipfile.ZipFile(bundle).extractall(tmp_path / "unpacked")
    return tmp_path / "unpacked"


@pytest.fixture(scope="module")
def validators():
    if not (folder := os.environ.get("SUBTYPE_VALIDATORS")):
        pytest.skip("SUBTYPE_VALIDATORS does not name an environment with the validators")
    return Path(folder)


def resummed(folder):
    """Make the list of checksums fit, as a forger would."""
    files = sorted(p for p in folder.rglob("*") if p.is_file() and p.name != "SHA256SUMS")
    lines = (
        f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.relative_to(folder)}\n" for p in files
    )
    (folder / "SHA256SUMS").write_text("".join(lines))
    return folder


def test_it_checks_out_and_names_no_patient(released, bundle, unpacked):
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=unpacked, check=True)
    for path in (bundle, unpacked):
        assert not Lake(unpacked / "none").verify(path, released.verify().head).breaks
    assert not holders(bundle, pattern=re.compile(rb"ZQ.77XK|(north|east)-0\d{4}"))
    tables = [pq.read_schema(path).names for path in unpacked.rglob("*.parquet")]
    assert any("hr" in names for names in tables)
    assert not any({"patient", "sample", "values", "json"} & set(names) for names in tables)
    with pytest.raises(InputError, match="holds no data"):
        released.replay(bundle)


@pytest.mark.parametrize(
    "pattern", ["report.html", "releases/*", "store/objects/*", "store/ledger/*"]
)
@pytest.mark.parametrize("is_removed", [False, True])
def test_a_forger_cannot_just_redo_the_checksums(released, unpacked, pattern, is_removed):
    path = sorted(unpacked.glob(pattern))[-1]
    path.unlink() if is_removed else path.write_bytes(path.read_bytes() + b" ")
    assert released.verify(resummed(unpacked)).breaks


def test_an_edited_dossier_is_a_break(released, unpacked):
    (unpacked / "dossier.html").write_text("All is well.")
    assert released.verify(unpacked).breaks == ["dossier.html does not match SHA256SUMS."]


def test_the_dossier_counts_as_sql_does(released, unpacked):
    text = " ".join(check_report(unpacked / "dossier.html").split())
    assigned = released.sql("select count(subtype) from assignments").iloc[0, 0]
    assert "Delivered8080" in text and "does not meet `where`1" in text
    assert "Grouped in discovery79" in text and f"locked model{assigned}" in text
    assert "The lock did not precede the outcomes" in text


def test_a_reason_that_names_a_patient_stops_a_default_bundle(lake):
    with lake.layout.lock():
        Ledger(lake.layout).append("run", "9", run=9, reason=f"corrected {PLANTED}.")
    with pytest.raises(InputError, match="would name a patient"):
        lake.export_bundle("small@1")
    assert (
        lake.erase("north", PLANTED, "asked", dry_run=True).locked_files[0].endswith("run.9.json")
    )


def test_the_lock_and_every_model_tried(lake):
    add_cohort(lake, "later", 30)
    write(lake, "studies/check.yaml", {"release": "small@1", "validation": ["later"]})
    build(lake)
    edit(lake, "studies/small.yaml", k=3, validation=["later"])
    build(lake)
    ledger = Ledger(lake.layout)
    east, later = validations(ledger, Lineage.named(ledger, "small@1"))
    assert (east.was_locked_first, later.was_locked_first) == (False, True)
    tried = [(a.study, a.releases, a.is_post_hoc) for a in later.attempts]
    assert tried == [("check", ["small@1"], False), ("small", [], True)]
    assert lake.explain("check", "later-00001").patients[0].role == "validation"


def test_prov_passes_its_validator_and_has_no_loose_end(unpacked, validators):
    script = (
        "import sys; from prov.model import ProvDocument as D; d = D.deserialize(sys.argv[1]); "
        "assert D.deserialize(content=d.serialize()) == d; print(len(d.get_records()))"
    )
    count = subprocess.check_output(
        [validators / "bin/python", "-c", script, unpacked / "prov.json"]
    )
    document = json.loads((unpacked / "prov.json").read_text())
    assert int(count) == sum(len(part) for kind, part in document.items() if kind != "prefix")
    for kind in ("used", "wasGeneratedBy", "wasAssociatedWith"):
        for relation in document[kind].values():
            assert all(end in document[role[5:]] for role, end in relation.items())


def test_the_crate_passes_its_validator(unpacked, validators, tmp_path):
    """Offline, so the RO-Crate context is put in place of its address."""
    [context] = validators.glob("lib/*/site-packages/rocrate/data/ro-crate.jsonld")
    path, result = unpacked / "ro-crate-metadata.json", tmp_path / "result.json"
    crate = json.loads(path.read_text())
    assert crate["@context"] == json.loads(context.read_text())["@id"]
    path.write_text(json.dumps(crate | {"@context": json.loads(context.read_text())["@context"]}))
    command = [validators / "bin/rocrate-validator", "-y", "validate", "--offline", "--no-paging"]
    command += ["-p", "workflow-run-crate", "-f", "json", "-o", result, unpacked]
    done = subprocess.run(command, capture_output=True, text=True, env={"HOME": str(tmp_path)})
    found = json.loads(result.read_text())
    assert (done.returncode, found["passed"], found["issues"]) == (0, True, [])


def test_variables_folders_and_new_names_replay_from_the_bundle_alone(lake, tmp_path, monkeypatch):
    data = lake.layout.root / "data/demo"
    (data / "calls").mkdir()
    (data / "north.maf").rename(data / "calls/all.maf")
    pd.read_csv(data / "north.clinical.tsv", sep="\t").to_parquet(data / "clinical.parquet")
    monkeypatch.setenv("CLINICAL", str(data / "clinical.parquet"))
    monkeypatch.setenv("CALLS", str(data))
    edit(lake, "cohorts/north.yaml", clinical="${CLINICAL}", mutations="${CALLS}/calls")
    sizes = lake.sql("select subtype, list(patient) as ids from labels group by 1 order by 1")
    leaving = ", ".join(f"'{patient}'" for patient in sizes["ids"][0][8:])
    features = {"most_variable": 100, "per_view": {"mrna": {"standardise": True}}}
    edit(lake, "studies/small.yaml", where=f"patient not in ({leaving})", features=features)
    build(lake)
    assert lake.sql("from subtypes where placeholder = '⟦01⟧'")["subtype"][0] != "A"
    lake.release("small", "fewer patients")
    bundle = lake.export_bundle("small@2", tmp_path / "b.zip", with_data=True).file
    lake.layout.root.rename(tmp_path / "gone")
    done = subtype(lake, "audit", "replay", bundle, "--json", CLINICAL="", CALLS="")
    assert done.returncode == 0, done.stderr
    verdicts = {a["asset"]: a["verdict"] for a in json.loads(done.stdout)["artefacts"]}
    assert set(verdicts.values()) == {"identical"} and "studies/small/enrichment" in verdicts
    assert not lake.layout.root.exists()


def test_a_definition_cannot_reach_a_file_outside_the_bundle(lake):
    setting = KEPT_FILES.set({})
    try:
        assert "is not among the kept sources" in lake.status().problems[0]
    finally:
        KEPT_FILES.reset(setting)


def test_members_cannot_lie_outside_the_bundle(released, bundle, unpacked, tmp_path):
    hostile = tmp_path / "hostile.zip"
    hostile.write_bytes(bundle.read_bytes())
    with zipfile.ZipFile(hostile, "a") as archive:
        archive.writestr("../escaped", "x")
    (unpacked / "link").symlink_to(hostile)
    for path, message in ((hostile, "outside the archive"), (unpacked, "holds a link")):
        with pytest.raises(InputError, match=message):
            released.replay(path)
