"""The demo, through the real command and Dagster."""

import io
import json
import re

import anndata
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from subtype_assets import Lake
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.steps.sql_views import FIXED_VIEWS
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.browser import check_report, open_page
from subtype_assets_tests.lakes import subtype


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("demo") / "a lake's [1] folder")
    done = subtype(lake, "demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert str(lake.layout.reports / "demo.html") in done.stdout
    return lake


def test_the_planted_subtypes_are_recovered_across_batches(demo):
    labels = demo.sql("from labels join clinical using (cohort, patient)")
    assert adjusted_rand_score(labels["planted_subtype"], labels["subtype"]) >= 0.9
    assert demo.sql("from structure")["verdict"].tolist() == ["subtypes"]
    shares = demo.sql("from batch_report where factor = 'batch'").set_index("stage")
    assert shares["variance_share"]["before"] > 0.2
    assert shares["variance_share"]["after"] < 0.02


def test_each_planted_subtype_has_its_driver_and_its_programme(demo):
    planted = "(select mode(subtype) from labels join clinical using (cohort, patient) where {})"
    second = planted.format("planted_subtype = 'planted 2'")
    genes = demo.sql(f"from mutation_tests where subtype = {second} order by z desc")
    sets = demo.sql(f"from enrichment where subtype = {second} order by nes desc")
    assert (genes["gene"][0], sets["gene_set"][0]) == ("SIM00002", "SIMULATED_IMMUNE_RESPONSE")


def test_piped_queries_are_csv_and_every_promised_view_answers(demo):
    done = subtype(demo, "sql", "select subtype, count(*) as n from labels group by all")
    assert pd.read_csv(io.StringIO(done.stdout))["n"].sum() == 240
    for view, columns in FIXED_VIEWS.items():
        promised = [column.split()[0] for column in columns.split(",")]
        assert list(demo.sql(f"from {view} limit 1"))[: len(promised)] == promised


def test_a_matrix_reads_back_through_sql(demo):
    counts = pd.read_csv(
        demo.layout.root / "data/demo/demo_south.counts.tsv", sep="\t", index_col=0
    )
    stored = demo.sql("from cohort_matrices where cohort = 'demo_south' and feature = 'SIM00007'")
    assert stored.set_index("sample")["value"].to_dict() == counts.loc["SIM00007"].to_dict()


def test_the_labels_rest_on_no_outcome(demo):
    graph = build_graph(demo.layout, Ledger(demo.layout))
    upstream = {key.split("/")[2] for key in graph.upstream("studies/demo/labels")}
    cohort_parts = {"mrna", "samples", "clinical"}
    study_parts = {"patients", "guide", "harmonised", "prepared", "factors", "labels"}
    assert upstream == cohort_parts | study_parts | {"sample_screen"}
    readers = {
        key.split("/")[2]
        for key in graph.upstream("studies/demo/labels")
        if any(source.endswith("/clinical") for source in graph.nodes[key].inputs.values())
    }
    assert readers == {"guide", "factors"}


def test_a_second_run_builds_nothing(demo):
    result = json.loads(subtype(demo, "run", "--json").stdout)
    assert (result["number"], result["built"]) == (None, [])
    assert "Are there subtypes?" in result["studies"][0]["findings"]


def test_the_report_shows_the_tree_sorts_and_searches(demo):
    path = demo.layout.reports / "demo.html"
    assert "simulated" in check_report(path)
    assert "Demo on simulated tumours" in check_report(demo.layout.reports / "index.html")
    with open_page() as page:
        page.goto(path.as_uri())
        assert page.locator("#figure-tree").is_visible()
        assert page.locator("#figure-held_out_splits").is_visible()
        table = page.locator("#gene-sets .listing").first
        table.locator("input").fill("cell_cycle")
        table.get_by_role("columnheader", name="NES", exact=True).click()
        scores = [float(s) for s in table.locator("tr:visible td:nth-child(5)").all_inner_texts()]
        assert len(scores) == 4
        assert scores == sorted(scores)


@pytest.mark.slow
def test_the_consensus_demo_finds_the_same_and_flips_between_its_ks(demo_lake):
    lake = demo_lake("consensus")
    labels = lake.sql("from labels join clinical using (cohort, patient)")
    assert adjusted_rand_score(labels["planted_subtype"], labels["subtype"]) >= 0.9
    with open_page() as page:
        page.goto((lake.layout.reports / "demo_consensus.html").as_uri())
        assert not page.locator("#figure-components_k3").is_visible()
        page.get_by_role("tab", name="k = 3").click()
        assert page.locator("#figure-components_k3").is_visible()


def test_the_export_has_every_figure_and_table(demo):
    assert subtype(demo, "export", "demo").returncode == 0
    folder = demo.layout.root / "exports" / "demo"
    in_report = re.findall('id="figure-(.*?)"', (demo.layout.reports / "demo.html").read_text())
    drawn = {*in_report, "heat_map", "pathways"} - {"found"}
    assert drawn == {path.stem for path in folder.glob("figures/*.pdf")}
    for kind, start in (("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")):
        images = [path.read_bytes() for path in folder.glob(f"figures/*.{kind}")]
        assert [image.startswith(start) for image in images] == [True] * len(drawn)
    labels = demo.sql("select cohort, patient, subtype from labels")
    assert pd.read_csv(folder / "tables/labels.csv")[list(labels)].equals(labels)
    sheets = openpyxl.load_workbook(folder / "tables.xlsx", read_only=True).sheetnames
    assert len(sheets) == 1 + len(list(folder.glob("tables/*.csv")))
    observations = anndata.read_h5ad(folder / "labels.h5ad").obs
    assert observations["subtype"].to_dict() == dict(labels[["patient", "subtype"]].to_numpy())
