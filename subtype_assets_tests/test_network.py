"""The network preset from end to end: the demo by the real command, and smaller lakes."""

import io
import shutil

import pandas as pd
import pytest
from scipy.stats import kruskal
from sklearn.metrics import adjusted_rand_score

from benchmarks.network import agreement
from subtype_assets import Lake
from subtype_assets.ingest.demo.network import cohort_files
from subtype_assets.methods.simulate.network import simulate_blood
from subtype_assets.report.sections.network import WITHHELD, shown_condition
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.run import StepFailure
from subtype_assets_tests import lakes
from subtype_assets_tests.browser import check_report

HEALTHY = "planted_subtype is null"


@pytest.fixture(scope="module")
def demo(demo_lake):
    return demo_lake("network")


def blood_lake(root, rewired_share=0.2, **study):
    lake = Lake(root)
    blood = simulate_blood(2, genes=80, cases=120, subtypes=2, rewired_share=rewired_share)
    for name, cohort in {"first": blood.discovery, "second": blood.validation}.items():
        for path, text in cohort_files(name, cohort).items():
            lakes.write(lake, path, text)
    settings = {"preset": "network", "discovery": "first", "reference": HEALTHY, "k": 2}
    lakes.write(lake, "studies/blood.yaml", settings | {"variables": "age"} | study)
    return lake


def recovery(lake, view, study):
    rows = lake.sql(
        f"select coalesce(subtype, 'none') as subtype, planted_subtype from {view} "
        f"join clinical using (cohort, patient) where study = '{study}'"
    )
    return adjusted_rand_score(rows["planted_subtype"], rows["subtype"])


def test_the_demo_finds_in_the_wiring_what_expression_does_not_show(demo):
    assert recovery(demo, "labels", "demo_network") >= 0.8
    assert recovery(demo, "assignments", "demo_network") >= 0.8
    assert recovery(demo, "labels", "demo_network_expression") < 0.3
    verdicts = demo.sql("select verdict from structure order by study")["verdict"]
    assert list(verdicts) == ["subtypes", "no_evidence"]


def test_each_condition_across_visits_removes_whom_it_should(demo):
    visits = pd.read_csv(demo.layout.root / "data/demo/blood_first.visits.tsv", sep="\t")
    fev1 = visits.pivot(index="subject", columns="visit", values="fev1_percent")
    flow = demo.sql("from reference_flow where study = 'demo_network' order by condition")
    assert flow["removed"][0] == fev1[2].isna().sum() > 0
    assert flow["remaining"][1] == (fev1 >= 80).all(axis=1).sum()
    assert flow["remaining"].iloc[-1] == 128 == len(fev1) - flow["removed"].sum()


def test_the_screen_of_a_hundred_variables_finds_the_planted_ones(demo):
    screen = demo.sql("from clinical_screen where study = 'demo_network' and cohort = 'discovery'")
    found = set(screen.loc[screen["fdr"] < 0.05, "variable"])
    assert len(screen) >= 100
    assert {"walk_metres", "neutrophil_percent", "inhaled_steroids"} <= found
    assert sum(name.startswith("unrelated") for name in found) <= 2
    rows = demo.sql(
        "from labels join clinical using (cohort, patient) where study = 'demo_network'"
    )
    expected = kruskal(*(group for _, group in rows.groupby("subtype")["age"])).pvalue
    assert screen.set_index("variable")["p_value"]["age"] == pytest.approx(expected)


def test_the_most_perturbed_genes_of_a_subtype_were_rewired_in_it(demo):
    rewired = simulate_blood(1).rewired
    planted = demo.sql(
        "select subtype, mode(planted_subtype) from labels join clinical using (cohort, patient) "
        "where study = 'demo_network' group by 1"
    )
    sizes = demo.sql("from perturbations order by perturbation desc")
    for subtype, name in planted.to_numpy():
        own = sizes[sizes["subtype"] == subtype]
        assert {int(gene[3:]) - 1 for gene in own["gene"][:5]} <= set(rewired[int(name[-1]) - 1])
        assert own["perturbation"].median() == pytest.approx(1, abs=0.2)


def test_the_report_shows_the_network_and_names_nobody(demo):
    path = demo.layout.reports / "demo_network.html"
    text = check_report(path)
    assert "fev1_percent_1 - fev1_percent_2 < 5" in text
    assert "t-SNE" in text and "largest loadings on PC6" in text
    assert "blood_first_0" not in path.read_text()


def test_a_release_calls_the_shifted_cohort_as_the_study_did(demo):
    release = demo.release("demo_network").file
    values = demo.layout.root / "data/demo/blood_second.expression.tsv"
    done = lakes.subtype(demo, "classify", str(release), str(values), "--like", "blood_second")
    calls = pd.read_csv(io.StringIO(done.stdout)).set_index("patient")["subtype"]
    assigned = demo.sql("from assignments").set_index("patient")["subtype"].dropna()
    assert len(assigned) > 300
    assert list(calls[assigned.index]) == list(assigned)
    assert demo.classify(release, values)["subtype"].isna().all()


def test_new_cases_do_not_relearn_the_network_and_other_learners_read_its_features(tmp_path):
    learners = ["kmeans", "hierarchical", "spectral"]
    lake = blood_lake(tmp_path, learners=learners, seeds=1, ensemble="coassociation")
    path = tmp_path / "data/demo/first.expression.tsv"
    whole = path.read_text()
    pd.read_csv(path, sep="\t", dtype=str).iloc[:, :-20].to_csv(path, sep="\t", index=False)
    assert "studies/blood/network" in lakes.build(lake, "blood")
    path.write_text(whole)
    built = lakes.build(lake, "blood")
    assert "studies/blood/harmonised/mrna_network" in built
    assert "studies/blood/network" not in built
    assert recovery(lake, "labels", "blood") >= 0.8


def test_cases_from_the_reference_network_give_no_evidence_in_the_papers_features(tmp_path):
    learners = {"louvain": {"components": 6, "z_scores": True, "resolution": 0.6}}
    lake = blood_lake(tmp_path, 0, network={"feature": "squared"}, learners=learners)
    lakes.build(lake, "blood")
    assert lake.sql("from structure")["verdict"][0] == "no_evidence"
    assert "Most perturbed" not in (lake.layout.reports / "blood.html").read_text()


def test_a_gene_list_limits_the_network(tmp_path):
    genes = [f"SIM{number:04d}" for number in range(1, 31)]
    made = lakes.build_one(blood_lake(tmp_path, features=genes), "studies/blood/network")
    assert made.summary["genes"] == 30


def test_too_few_references_are_refused_with_the_counts(tmp_path):
    lake = blood_lake(tmp_path, reference=[HEALTHY, "age > 200"])
    with pytest.raises(StepFailure, match="after each `reference` condition: 128, 0"):
        lakes.build_one(lake, "studies/blood/network")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"reference": []}, "needs `reference`"), ({"network": {"view": "mnra"}}, "mrna")],
)
def test_settings_that_cannot_work_are_refused_before_the_run(tmp_path, settings, message):
    layout = blood_lake(tmp_path, **settings).layout
    assert message in build_graph(layout, Ledger(layout)).problems["studies/blood"]


def test_visits_in_long_form_give_the_same_columns(tmp_path):
    lake = blood_lake(tmp_path)
    wide = pd.read_csv(tmp_path / "data/demo/first.visits.tsv", sep="\t")
    lakes.write(lake, "data/long.tsv", wide.melt(["subject", "visit"]))
    table = {"path": "../data/long.tsv", "parameter": "variable", "value": "value"}
    lakes.edit(lake, "cohorts/first.yaml", clinical=table | {"by_visit": "visit"}, endpoints={})
    lakes.build(lake, "first")
    read = lake.sql("from clinical").set_index("patient")["fev1_percent_2"].dropna()
    second = wide[wide["visit"] == 2].set_index("subject")["fev1_percent"]
    assert read.to_dict() == second.to_dict()


@pytest.mark.parametrize(
    "condition",
    [
        "patient <> 7",
        "Sample not in ('abc')",
        "aliquot <> 'P-17'",
        "mrn <> 88123",
        "true -- not P17",
    ],
)
def test_a_condition_that_could_name_someone_is_not_shown(condition):
    assert shown_condition(condition) == WITHHELD


def test_an_ordinary_condition_is_shown():
    condition = "sample_type = 'normal' and fev1_2 >= 80 and smoking = 'former'"
    assert shown_condition(condition) == condition


def test_the_examples_are_valid_and_the_breast_strata_follow_the_oestrogen_receptor(data, tmp_path):
    for folder in ("cohorts", "studies"):
        shutil.copytree(lakes.EXAMPLES / "network" / folder, tmp_path / folder)
    lake = Lake(tmp_path)
    assert not build_graph(lake.layout, Ledger(lake.layout), checks_methods=True).problems
    lakes.build(lake, "breast_network")
    assert agreement(lake, "breast_network", "er_status")[-1] > 0.5
