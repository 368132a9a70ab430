"""`add` and `study`, from files and from a source."""

import re
import shutil

import anndata
import pandas as pd
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.runtime.downloads import fetch_sources
from subtype_assets.specs.study import parse_study
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.ingest.remote.contents import maf, star_counts
from subtype_assets_tests.ingest.remote.servers import Services
from subtype_assets_tests.lakes import DISEASE, EXAMPLES, build, subtype, write

TUMOURS = DISEASE.batch("p", 30)


@pytest.fixture
def lake(tmp_path):
    lake = Lake(tmp_path / "lake")
    write(lake, "counts.tsv", TUMOURS.counts.reset_index())
    return lake


@pytest.fixture
def services(monkeypatch):
    with Services() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        for number in range(6):
            add_patient(running, "TCGA-LUAD", number)
            add_patient(running, "TCGA-LUSC", 100 + number)
        yield running


def add_patient(services, project, number):
    patient = f"TCGA-05-{number:04}"
    calls = maf(f"{patient}-01A-01R-1107-07", ["GENE1"])
    death = {"vital_status": "Dead", "days_to_death": 100 + number, "gender": "male"}
    services.gdc.add_patient(project, patient, star_counts(number), calls, demographic=death)


def test_one_cohort_in_four_formats_has_one_content_hash(lake):
    counts, clinical, root = TUMOURS.counts, TUMOURS.clinical, lake.layout.root
    for suffix, save in (("csv", "to_csv"), ("xlsx", "to_excel"), ("parquet", "to_parquet")):
        getattr(counts.reset_index(), save)(root / f"counts.{suffix}", index=False)
        getattr(clinical[::-1], save)(root / f"clinical.{suffix}", index=False)
        lake.add(suffix, root / f"counts.{suffix}", root / f"clinical.{suffix}")
    anndata.AnnData(counts.T.astype("float32"), clinical.set_index("patient")).write_h5ad(
        root / "all.h5ad"
    )
    lake.add("h5ad", root / "all.h5ad")
    build(lake)
    versions = lake.sql("from cohort_versions")
    assert versions["patients"].tolist() == [30] * 4
    assert versions["content_hash"].nunique() == 1


def test_a_lake_with_its_data_inside_can_be_moved(lake, tmp_path):
    done = subtype(lake, "add", "mine", lake.layout.root / "counts.tsv")
    assert "30 samples by 300 features" in done.stdout
    moved = Lake(shutil.move(lake.layout.root, tmp_path / "elsewhere"))
    assert "cohorts/mine/mrna" in build(moved)


@pytest.mark.parametrize("name", ["../outside", "a/b", "a.b", "", "MINE", "mine"])
def test_a_name_neither_escapes_nor_overwrites(lake, name):
    counts = lake.layout.root / "counts.tsv"
    lake.add("mine", counts)
    before = {path: path.read_bytes() for path in lake.layout.root.parent.rglob("*.yaml")}
    with pytest.raises(InputError):
        lake.add(name, counts, scale="tpm")
    assert {path: path.read_bytes() for path in lake.layout.root.parent.rglob("*.yaml")} == before


def test_the_study_file_works_with_its_comments_switched_on(lake):
    lake.add("mine", lake.layout.root / "counts.tsv")
    with pytest.raises(InputError, match='Did you mean "mine"'):
        lake.study("s", "nine")
    text = lake.study("s", "mine", k=4, where="stage = 'I'").read_text()
    assert parse_study(text, "s").where == "stage = 'I'"
    switched_on = re.sub(r"^# (?=[a-z_]+:| )", "", text, flags=re.MULTILINE)
    assert parse_study(switched_on, "s").covariates == ["age", "sex", "stage"]


def test_a_source_gives_a_version_only_when_it_changes(lake, services):
    added = lake.add("luad", "gdc:TCGA-LUAD")
    assert services.gdc.release in added.inferred[0]
    build(lake)
    assert (fetch_sources(lake.layout), build(lake)) == ([], [])
    add_patient(services, "TCGA-LUAD", 50)
    services.fail("/gdc/status", 404)
    assert "Could not fetch" in fetch_sources(lake.layout)[0]
    assert build(lake) == []
    assert lake.run(fetch=True).built
    assert lake.sql("from cohort_versions")["patients"].tolist() == [6, 7]
    releases = [entry["release"] for entry in Ledger(lake.layout).entries("fetch")]
    assert releases == [services.gdc.release] * 2


def test_the_download_example_fetches_its_cohorts(tmp_path, services):
    lake = Lake(shutil.copytree(EXAMPLES / "nsclc" / "gdc", tmp_path / "lake"))
    done = subtype(lake, "run", "tcga_luad", "tcga_lusc")
    assert done.returncode == 0, done.stderr
    assert pd.unique(lake.sql("from endpoints")["endpoint"]).tolist() == ["os"]
    assert lake.status().problems == []
