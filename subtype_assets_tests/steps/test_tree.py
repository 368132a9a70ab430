"""The default preset through a lake: its tables, its letters, and all that is built on them."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from subtype_assets import Lake
from subtype_assets.methods.transfer.held_out import split_patients
from subtype_assets.report.findings.record import Topic
from subtype_assets.steps.groups import put_names
from subtype_assets_tests.audit.scenes import copy_of
from subtype_assets_tests.browser import check_report
from subtype_assets_tests.lakes import add_cohort, build, build_one, edit, subtype, write
from subtype_assets_tests.steps.test_awkward_studies import bare_lake, matrix
from subtype_assets_tests.steps.test_evidence import shuffle_outcomes
from subtype_assets_tests.steps.test_validation import TRUTH, add_array, finding

CLINICAL = "data/demo/north.clinical.tsv"


def tree_lake(root, patients=120, **study):
    lake = Lake(root)
    add_cohort(lake, "north", patients)
    write(lake, "studies/small.yaml", {"discovery": "north", **study})
    return lake


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    lake = tree_lake(tmp_path_factory.mktemp("lake"), validation=["v_*"])
    add_cohort(lake, "v_same", 60)
    add_array(lake, "v_array")
    build(lake)
    lake.release("small")
    return lake


@pytest.fixture
def lake(built, tmp_path):
    return copy_of(built, tmp_path / "copy")


def test_the_labels_are_the_planted_subtypes_and_each_border_is_a_gap(built):
    labels = built.sql("from labels join clinical using (cohort, patient)")
    assert adjusted_rand_score(labels["planted_subtype"], labels["subtype"]) > 0.95
    assert labels[["confidence", "agreement"]].mean().min() > 0.95
    assert built.sql("from structure")["verdict"].tolist() == ["subtypes"]
    assert built.sql("from borders")["is_gap"].tolist() == [True] * 6
    assert built.sql("from stability")["jaccard"].min() > 0.9
    assert "between every two of these 4 subtypes" in finding(built, "small", Topic.STRUCTURE)


def test_the_nodes_nest_and_their_names_say_how(built):
    splits = built.sql("from splits").set_index("node")
    members = built.sql("from memberships").groupby("node")["patient"].agg(set)
    assert members.map(len).to_dict() == splits["patients"].to_dict()
    for parent, children in splits.groupby("parent").groups.items():
        first, second = members[children]
        assert (first | second, first & second) == (members[parent], set())
    labelled = built.sql("from labels").groupby("subtype")["patient"].agg(set)
    assert set(splits.index[splits["is_label"]]) == set(labelled.index)
    for node in splits.index.drop("all"):
        if "." in node:
            assert splits["parent"][node] == node.rpartition(".")[0]
        else:
            assert members[node] == set().union(*labelled[node.split("+")])
    shown = built.sql("from split_histograms").groupby("node")["patients"].sum()
    assert shown.to_dict() == splits["patients"][splits["parent"].dropna().unique()].to_dict()


def test_joined_letters_are_in_order(built):
    texts = built.sql("select unnest(['⟦01⟧+⟦02⟧+⟦03⟧', '⟦01⟧.1']) as node")["node"]
    names = {"⟦01⟧": "Z", "⟦02⟧": "AA", "⟦03⟧": "B"}
    assert put_names(texts, names).tolist() == ["B+Z+AA", "Z.1"]


def test_other_cohorts_descend_the_tree_to_their_planted_subtypes(built):
    assert "3 splits" in (built.layout.reports / "small.html").read_text()
    platforms = built.sql("from platforms").set_index("cohort")
    assert platforms["is_derived"].to_dict() == {"v_array": True, "v_same": False}
    found = built.sql(TRUTH.replace("assignments", "labels"))
    planted = found.groupby("subtype")["planted_subtype"].agg(lambda own: own.mode()[0])
    calls = built.sql(TRUTH)
    is_right = calls["subtype"].map(planted) == calls["planted_subtype"]
    assert is_right.groupby(calls["cohort"]).mean().min() > 0.9


def test_its_release_gives_the_calls_of_the_lake_also_to_another_study(lake):
    calls = lake.classify("small@1", lake.layout.root / "data/v_array.tsv", like="v_array")
    query = "from assignments where cohort = 'v_array' and study = '{}' order by patient"
    own = lake.sql(query.format("small"))
    assert calls["subtype"].tolist() == own["subtype"].tolist()
    assert calls["confidence"].equals(own["confidence"])
    write(lake, "studies/locked.yaml", {"release": "small@1", "validation": "v_array"})
    build(lake, "locked")
    assert lake.sql(query.format("locked"))["subtype"].equals(own["subtype"])


def test_a_bundle_replays_and_the_report_names_nobody(lake, tmp_path):
    lake.export_bundle("small@1", tmp_path / "bundle.zip", with_data=True)
    assert lake.replay(tmp_path / "bundle.zip").is_reproduced
    text = check_report(lake.layout.reports / "small.html")
    assert "north-0" not in text
    assert "The search was repeated in 5 folds" in text


def test_explain_gives_the_path_of_a_clustered_and_of_an_assigned_patient(built):
    [story] = built.explain("small", "north-00007").patients
    held = built.sql("from memberships where patient = 'north-00007' and node <> 'all'")
    assert [node["node"] for node in story.path] == held["node"].tolist()
    assert story.path[0]["verdict"] == "gap"
    [story] = built.explain("small", "v_same-00001").patients
    assert story.path[-1]["node"] == story.call.subtype
    text = subtype(built, "audit", "explain", "small", "--patient", "v_same-00001").stdout
    assert f"{story.call.subtype}, {story.path[-1]['patients']} patients: gap, p = " in text


def test_an_erased_patient_leaves_every_node_and_the_others_keep_their_letters(lake):
    lake.erase("north", "north-00008", "request")
    assert lake.sql("from memberships where patient = 'north-00008'").empty
    before = lake.sql("select patient, subtype from labels")
    build(lake)
    assert lake.sql("select patient, subtype from labels").equals(before)
    assert lake.sql("from splits where node = 'all'")["patients"].tolist() == [119]


def test_a_fixed_k_cuts_the_tree_and_says_what_it_leaves(lake):
    nodes = set(lake.sql("from memberships").groupby("node")["patient"].agg(frozenset))
    edit(lake, "studies/small.yaml", k=2)
    build(lake)
    groups = set(lake.sql("from labels").groupby("subtype")["patient"].agg(frozenset))
    assert len(groups) == 2 and groups <= nodes
    assert "`k` leaves 2 gaps inside" in finding(lake, "small", Topic.STRUCTURE)
    assert "moved" in set(lake.diff("small").details["change"])


def test_other_clinical_edits_redo_no_clustering_and_a_technical_one_does(lake):
    clinical = add_cohort(lake, "north", 120)
    clinical = clinical.assign(pfi_days=clinical["pfi_days"] + 30, stage="I", biopsy_site="lung")
    write(lake, CLINICAL, clinical)
    rebuilt = build(lake)
    assert "studies/small/survival" in rebuilt and "studies/small/labels" not in rebuilt
    assert set(lake.sql("from survival_tests where cohort = 'discovery'")["evidence"]) == {"blind"}
    write(lake, CLINICAL, clinical.assign(plate=["p1", "p2"] * 60))
    assert "studies/small/labels" in build(lake)


def test_a_study_within_a_node_is_written_by_the_command(lake):
    node = lake.sql("from splits where node like '%+%'")["node"][0]
    assert subtype(lake, "study", "inner", "--within", f"small/{node}").returncode == 0
    build(lake, "inner")
    members = lake.sql(f"from memberships where study = 'small' and node = '{node}'")
    inner = lake.sql("from labels where study = 'inner'")
    assert set(inner["patient"]) == set(members["patient"])
    assert inner["subtype"].nunique() == node.count("+") + 1


def test_outcome_guided_features_are_judged_on_a_tree_that_never_saw_the_patients(tmp_path):
    lake = tree_lake(tmp_path, 80, features={"cox_top": 40})
    query = "select patient, subtype from held_out_labels order by patient"
    build(lake)
    before = lake.sql(query)
    assert before["subtype"].nunique() > 1
    assert "cross_validated" in set(lake.sql("from survival_tests")["evidence"])
    shuffle_outcomes(lake, split_patients(80, 1))
    build(lake)
    groups = (table["subtype"].fillna("none") for table in (before, lake.sql(query)))
    assert adjusted_rand_score(*groups) == 1


def test_a_noisy_view_does_no_harm_and_patients_may_lack_views(tmp_path):
    random, planted = np.random.default_rng(3), np.arange(90) % 3
    mrna, protein = (
        matrix(random.normal(size=(3, width))[planted] + random.normal(size=(90, width)))
        for width in (150, 60)
    )
    noise = matrix(random.normal(0, 10, (90, 400)))
    lake = bare_lake(tmp_path, {"mrna": mrna[:80], "protein": protein[10:], "noise": noise[5:85]})
    build(lake)
    labels = lake.sql("from labels order by patient")["subtype"]
    assert adjusted_rand_score(planted, labels) == 1
    assert "noise" not in set(lake.sql("from splits where verdict = 'gap'")["view"])


def test_a_principal_component_is_not_set_aside_as_a_single_feature(tmp_path):
    random, planted = np.random.default_rng(4), np.arange(60) % 3
    values = 2 * random.normal(size=(3, 200))[planted] + random.normal(size=(60, 200))
    lake = bare_lake(tmp_path, {"v": matrix(values)}, features={"variance_share": 0.9})
    build(lake)
    assert adjusted_rand_score(planted, lake.sql("from labels order by patient")["subtype"]) == 1


@pytest.mark.parametrize(("slope", "said"), [(0, "is arbitrary"), (1, "these are strata")])
def test_without_a_gap_no_subtype_is_claimed(tmp_path, slope, said):
    random = np.random.default_rng(1)
    values = slope * np.outer(random.normal(size=80), random.normal(size=30))
    lake = bare_lake(tmp_path, {"cloud": matrix(values + random.normal(size=(80, 30)))})
    build(lake)
    assert lake.sql("from structure")["verdict"].tolist() == ["no_evidence"]
    answer = finding(lake, "s", Topic.STRUCTURE)
    assert "no gap could be shown" in answer and said in answer


@pytest.mark.parametrize(("units", "is_standardised"), [(0.3, False), (3, True)])
def test_numeric_features_are_standardised_only_without_a_common_unit(
    tmp_path, units, is_standardised
):
    random = np.random.default_rng(2)
    values = random.normal(size=(30, 150)) * random.lognormal(0, units, 150)
    made = build_one(bare_lake(tmp_path, {"ratios": matrix(values)}), "studies/s/prepared/ratios")
    assert made.summary["standardised"] == is_standardised
