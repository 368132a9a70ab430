"""An erased patient leaves the frames that `Lake.add` saved, and takes nobody else along."""

import numpy as np
import pandas as pd

from subtype_assets import Lake
from subtype_assets_tests.audit.scenes import REASON
from subtype_assets_tests.lakes import build

IDS = [f"PT-{n:04}" for n in range(12)]


def test_saved_frames_lose_the_patient_or_are_listed(tmp_path):
    lake, gone = Lake(tmp_path), IDS[3]
    genes = [f"gene{n}" for n in range(120)]
    frames = {
        "mrna": pd.DataFrame(np.random.default_rng(0).normal(8, 1, (120, 12)), genes, IDS),
        "clinical": pd.DataFrame({"patient": IDS, "age": range(50, 62), "note": [None, "a"] * 6}),
        "kin": pd.DataFrame({"patient": IDS, "sibling": IDS[::-1]}),
    }
    lake.add("c", frames)
    build(lake)
    paths = {name: lake.layout.added / "c" / f"{name}.parquet" for name in frames}
    before = {name: pd.read_parquet(path) for name, path in paths.items()}
    lake.erase("c", gone, REASON, dry_run=True)
    assert gone in pd.read_parquet(paths["mrna"])

    assert lake.erase("c", gone, REASON).own_files == [str(paths["kin"])]
    before["mrna"] = before["mrna"].drop(columns=gone)
    before["clinical"] = before["clinical"].drop(index=3).reset_index(drop=True)
    for name, path in paths.items():
        pd.testing.assert_frame_equal(pd.read_parquet(path), before[name])
    assert gone.encode() not in paths["mrna"].read_bytes() + paths["clinical"].read_bytes()
    build(lake)
    assert lake.sql("select count(*) from samples").iloc[0, 0] == 11
    assert not lake.verify().breaks
