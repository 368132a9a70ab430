"""An erased patient leaves the objects that `Lake.add` saved, and takes nobody else along."""

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest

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


@pytest.mark.parametrize("kind", ["h5ad", "h5mu"])
def test_saved_anndata_and_mudata_lose_the_patient_in_every_part(tmp_path, kind):
    lake, gone = Lake(tmp_path), IDS[3]
    values = np.random.default_rng(0).normal(8, 1, (12, 120)).astype("float32")
    obs = pd.DataFrame({"donor": pd.Categorical(IDS), "age": range(50, 62)}, IDS)
    data = anndata.AnnData(values, obs, pd.DataFrame(index=[f"gene{n}" for n in range(120)]))
    data.obsm["map"], data.raw = values[:, :2], data
    lake.add("c", data if kind == "h5ad" else mudata.MuData({"mrna": data}), layer="X")
    build(lake)
    assert lake.erase("c", gone, REASON).own_files == []
    [path] = lake.layout.added.glob(f"c/*.{kind}")
    after = anndata.read_h5ad(path) if kind == "h5ad" else mudata.read_h5mu(path)["mrna"]
    others = np.delete(values, 3, axis=0)
    assert np.array_equal(after.X, others) and np.array_equal(after.raw.X, others)
    assert np.array_equal(after.obsm["map"], others[:, :2])
    assert gone.encode() not in path.read_bytes() and not lake.layout.added.stat().st_mode & 0o007
    build(lake)
    assert len(lake.sql("from samples")) == 11 and not lake.verify().breaks
