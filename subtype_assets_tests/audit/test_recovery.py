"""Whoever reads all that stays on disk cannot tell an erased patient's subtype, or a condition."""

import hashlib
import json
import re
import shutil
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import content_hash_of
from subtype_assets.store.records import digest
from subtype_assets_tests.audit.scenes import PLANTED, REASON, holders
from subtype_assets_tests.lakes import add_cohort, build, edit, small_lake

PATIENT = "north-00007"


def tables_on_disk(root):
    return [pq.read_table(path) for path in sorted(root.glob("store/objects/*.parquet"))]


def by_counts(root, others):
    """The subtypes that some table or text counts with one patient more than remain."""
    left, found = others["subtype"].value_counts(), set()
    for table in tables_on_disk(root):
        if {"subtype", "patients"} <= set(table.column_names) and "level" not in table.column_names:
            rows = table.select(["subtype", "patients"]).to_pandas()
            found |= set(rows["subtype"][rows["patients"] == rows["subtype"].map(left) + 1])
    for subtype, size in left.items():
        said = re.compile(rf"\b{subtype} \((n = )?{size + 1}\b".encode())
        found |= {subtype} if holders(root / "store", root / "reports", pattern=said) else set()
    return found


def by_hashes(root, tables, guesses):
    """The subtypes that, put back in a table, give a hash that is somewhere on disk."""
    found = set()
    for guess in guesses:
        hashes = [content_hash_of(table, None).encode() for table in tables(guess)]
        found |= {guess} if holders(root, pattern=re.compile(b"|".join(hashes))) else set()
    return found


def by_centring(root, others):
    """Principal components add up to nothing, so the others' give the patient's."""
    found = set()
    for table in tables_on_disk(root):
        if table.column_names == ["cohort", "patient", "pc1", "pc2"] and table.num_rows:
            points = table.to_pandas().merge(others).set_index("subtype")[["pc1", "pc2"]]
            found.add(((points + points.sum()) ** 2).sum(axis=1).idxmin())
    return found


def recoveries(root, others, labels, sizes):
    """What each attack finds. The attacker is granted the patient's id and every other cell."""

    def tables(guess):
        own = labels.to_pandas()
        own.loc[own["patient"] == PATIENT, "subtype"] = guess
        counted = sizes.to_pandas()
        counted["patients"] = counted["subtype"].map(own["subtype"].value_counts())
        return [pa.Table.from_pandas(f, t.schema) for f, t in ((own, labels), (counted, sizes))]

    guesses = set(others["subtype"])
    return by_counts(root, others), by_hashes(root, tables, guesses), by_centring(root, others)


def test_no_attack_finds_the_subtype_that_each_found_before(tmp_path):
    lake = small_lake(tmp_path, validation=["east"])
    add_cohort(lake, "east", 40)
    lake.run()
    commit = Ledger(lake.layout).head("studies/small")
    labels, sizes = (
        pq.read_table(lake.layout.objects / f"{commit.tables[name][0].hash}.parquet")
        for name in ("labels", "subtypes")
    )
    everyone = lake.sql("from labels")
    others = everyone[everyone["patient"] != PATIENT].reset_index(drop=True)
    truth = set(everyone["subtype"][everyone["patient"] == PATIENT])
    assert recoveries(tmp_path, others, labels, sizes) == (truth, truth, truth)
    made = [m for key, m in commit.own.items() if not key.endswith("/validation_samples/east")]
    known = {h for m in made for h in (m.recipe, m.content, *m.files.values())}
    known |= {h for name in ("labels", "subtypes") for h in [commit.tables[name][0].checksum]}

    done = lake.erase("north", PATIENT, REASON)
    assert (done.runs, done.remains) == (["small, run 1"], [])
    assert recoveries(tmp_path, others, labels, sizes) == (set(), set(), set())
    left = {m.content for m in Ledger(lake.layout).head("studies/small").own.values()}
    assert not holders(tmp_path, pattern=re.compile("|".join(known - left).encode()))
    assert not holders(lake.layout.details, lake.layout.dagster, pattern=re.compile(rb"\b80 pati"))
    assert lake.sql("from labels").equals(others) and not lake.verify().breaks
    assert lake.explain("small", patient="north-00008").patients[0].call.subtype
    steps = {step.asset: step for step in lake.explain("small").steps}
    read = steps["studies/small/survival"].inputs["cohorts/north/endpoints"]
    assert read == steps["cohorts/north/endpoints"].content
    with pytest.raises(InputError, match="subtype run small"):
        lake.export("small")

    build(lake, draws=False)
    assert lake.sql("from labels")["subtype"].equals(others["subtype"])
    assert len(lake.sql("from hazard_ratios")) and not len(lake.sql("from hazard_ratios", 1))
    assert set(lake.diff("small").summary["kind"]) == {"patients", "agreement", "cohort"}
    assert not lake.verify().breaks


def test_only_unreleased_figures_that_the_patient_bore_on_go(lake):
    """The last run did without the patient, but says how it differs from one that had them."""
    edit(lake, "studies/small.yaml", k=3)
    build(lake, draws=False)
    bundle = lake.export_bundle("small@1").file
    edit(lake, "studies/small.yaml", validation=[], gene_sets=None, permutations=None)
    build(lake, draws=False)
    released = lake.sql("from hazard_ratios", "small@1")
    done = lake.erase("east", "east-00003", REASON)
    assert done.runs == ["small, run 2", "small, run 3"] and "small@1" in done.remains[0]
    assert lake.sql("from hazard_ratios", "small@1").equals(released)
    assert not len(lake.sql("from changes")) and not len(lake.sql("from recurrence", 2))
    assert not bundle.exists()
    built = build(lake, "small", draws=False)
    assert "studies/small/publish" in built and "studies/small/labels" not in built
    assert not lake.verify(lake.export_bundle("small@1").file).breaks


def test_a_condition_cannot_be_guessed_from_a_bundle_and_repair_still_knows_it(lake, tmp_path):
    definition = Ledger(lake.layout).head("studies/small").tables["definition"][0]
    text = pq.read_table(lake.layout.objects / f"{definition.hash}.parquet").select(["json"])
    where = json.loads(text["json"][0].as_py())["where"]
    assert PLANTED in where
    guesses = [digest(where), hashlib.sha256(where.encode()).hexdigest()]
    guesses += [content_hash_of(text, None), (lake.layout.store / "salt").read_text()]
    bundle = lake.export_bundle("small@1").file
    assert not holders(bundle, pattern=re.compile("|".join(guesses).encode()))
    assert "hmac:" in zipfile.ZipFile(bundle).read("workflow.json").decode()

    twin = Lake(shutil.copytree(lake.layout.root, tmp_path / "twin"))
    (twin.layout.store / "salt").unlink()
    assert "where" in twin.status().stale[0].reason and not lake.status().stale
    for name in ("patients", "definition"):
        stored = Ledger(lake.layout).head("studies/small").tables[name][0]
        (lake.layout.objects / f"{stored.hash}.parquet").unlink()
    done = lake.repair()
    assert (len(done.restored), done.lost, done.republished) == (2, {}, [])
