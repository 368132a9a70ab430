"""A lake that a release of the product wrote opens, whole, in every later one.

Each archive in lakes/ holds simulated data, was written once by the version in its name, and is
never written again. Its expected/ folder holds what that version answered.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from subtype_assets import Lake
from subtype_assets.orchestration.assets import Names
from subtype_assets.orchestration.instance import open_instance
from subtype_assets.orchestration.sync import sync
from subtype_assets_tests.lakes import build, edit, write


@pytest.fixture(
    params=sorted(Path(__file__).with_name("lakes").glob("*.zip")), ids=lambda p: p.stem
)
def lake(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return Lake(tmp_path)


def expected(lake, name):
    return pd.read_csv(lake.layout.root / "expected" / f"{name}.csv")


def test_every_view_of_every_run_is_there_and_verifies(lake):
    assert lake.verify().breaks == []
    sizes = json.loads((lake.layout.root / "expected" / "rows.json").read_text())
    assert len(sizes) == 2
    for run, views in sizes.items():
        with lake.connect(run) as connection:
            assert {v: connection.table(v).shape[0] for v in views} == views
    pd.testing.assert_frame_equal(lake.sql("from labels"), expected(lake, "labels"))
    assert lake.diff("north").summary["count"].sum() > 0


def test_its_release_gives_the_same_calls(lake):
    calls = lake.classify("small@1", lake.layout.root / "data/demo/south.counts.tsv")
    pd.testing.assert_frame_equal(calls.iloc[:, :3], expected(lake, "calls"), atol=1e-6)


def test_it_refreshes_under_the_same_names_with_its_history_in_dagster(lake):
    storage = (
        "instance_class:\n  module: subtype_assets.orchestration.storage\n  class: LakeInstance\n"
    )
    write(lake, "store/dagster/dagster.yaml", storage + "telemetry:\n  enabled: false\n")
    with open_instance(lake.layout) as instance:
        sync(instance, Names(), lake.layout)
        versions = instance.fetch_materializations(Names().key("cohorts/north/version"), 9).records
    assert [r.asset_materialization.metadata["version"].value for r in versions] == [2, 1]
    lake.run()
    assert lake.sql("from labels")["subtype"].equals(expected(lake, "labels")["subtype"])
    assert lake.verify().breaks == []


def test_its_release_binds_the_plan_and_is_exported(lake):
    assert not lake.verify(lake.export_bundle("small@1").file).breaks
    edit(lake, "studies/small.yaml", seed=7)
    build(lake, "small", draws=False)
    found = lake.sql("from deviations where setting <> 'model'")
    assert found[["text", "locked_in"]].values.tolist() == [
        ["`seed` was 1 and is now 7", "small@1"]
    ]


def test_an_erasure_changes_no_record_and_names_what_they_reveal(lake):
    records = [*lake.layout.ledger.iterdir(), *lake.layout.releases.iterdir()]
    before = [path.read_bytes() for path in records]
    patient = expected(lake, "labels")["patient"][0]
    released, remains = lake.erase("north", patient, "a request").remains
    assert "small@1 stay as they were released" in released
    assert "unkeyed hash" in remains and patient not in set(lake.sql("from labels", 1)["patient"])
    assert [path.read_bytes() for path in records] == before and lake.verify().breaks == []
