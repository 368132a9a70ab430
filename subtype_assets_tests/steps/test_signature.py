"""Gene-pair studies of simulated tumours, in which three pairs were planted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from subtype_assets import Lake
from subtype_assets.ingest.demo.gene_pairs import cohort_files
from subtype_assets.methods.simulate.gene_pairs import PLANTED, PairDisease
from subtype_assets.steps import tables
from subtype_assets.steps.tables import RISK_SCORES
from subtype_assets.steps.transfer.calls import ASSIGNMENT_SCORES
from subtype_assets.store.run import StepFailure
from subtype_assets_tests.browser import check_report
from subtype_assets_tests.lakes import build, build_one, edit, write

DISEASE = PairDisease()
QUICK = {"repeats": 1, "shuffles": 2}


def pair_lake(root, cohorts, **study):
    lake = Lake(root)
    for name, cohort in cohorts.items():
        for path, text in cohort_files(name, cohort).items():
            write(lake, path, text)
    settings = {"preset": "gene_pairs", "discovery": ["east"], "signature": QUICK}
    write(lake, "studies/pairs.yaml", settings | study)
    return lake


def report(lake, study="pairs"):
    return (lake.layout.reports / f"{study}.html").read_text()


@pytest.fixture(scope="module")
def demo(demo_lake):
    return demo_lake("gene-pairs")


def test_the_demo_recovers_the_planted_pairs(demo):
    pairs = demo.sql("from signature_pairs").set_index(["first_gene", "second_gene"])["coefficient"]
    assert {pair: np.sign(pairs[pair]) for pair in PLANTED} == {
        pair: np.sign(beta) for pair, beta in PLANTED.items()
    }
    assert set(demo.sql("from labels")["subtype"]) == {"high", "low"}
    paired = demo.sql("select gene from candidate_genes where is_candidate")["gene"]
    assert sorted(paired) == DISEASE.gene_list[:30]


def test_every_figure_carries_the_evidence_that_it_has(demo):
    c_index = demo.sql("from performance where study <> 'locked' and metric = 'c_index'").set_index(
        "evidence"
    )["estimate"]
    assert sorted(c_index.index) == ["apparent", "cross_validated", "independent"]
    assert 0.6 < c_index["cross_validated"] < c_index["apparent"]
    assert c_index["independent"] > 0.6
    assert "blind" not in set(demo.sql("from survival_tests")["evidence"])
    gain = demo.sql("from added_value where metric = 'c_index' and evidence = 'cross_validated'")
    assert gain["combined"][0] > gain["alone"][0] + 0.05


def test_the_report_leads_with_the_cross_validated_figure(demo):
    text = " ".join(check_report(demo.layout.reports / "demo_gene_pairs.html").split())
    assert "Is there a signature? Yes." in text
    assert text.index("cross-validated C-index") < text.index("apparent C-index")
    assert "With outcomes shuffled" in text and "Nomogram for overall survival" in text
    assert "subtypes" not in text and "Evidence: blind" not in text


def test_cell_types_checkpoints_and_drugs_follow_what_was_planted(demo):
    fractions = demo.sql("from cell_fractions").pivot(
        index="patient", columns="cell_type", values="fraction"
    )
    truth = DISEASE.cohort("east", 260, normals=40).fractions
    assert (fractions - truth).abs().mean(axis=None) < 0.03
    raised = demo.sql("from immune_tests where subtype = 'high' and z > 0 and fdr < 0.01")
    assert set(raised["name"]) == {"simulated macrophages", "CD274"}
    assert len(demo.sql("from drug_accuracy")) == 2
    drugs = demo.sql("from drug_tests where subtype = 'high'")
    assert drugs["drug"].tolist() == ["simulated_predictable"] and drugs["z"][0] < -3


def test_a_release_gives_one_patient_the_same_score_under_any_increasing_transform(demo):
    release = demo.release("demo_gene_pairs")
    west = DISEASE.cohort("west", 120)
    known = demo.sql("from assignments join assignment_scores using (study, cohort, patient)")
    for group in ("low", "high"):
        expected = known[known["subtype"] == group].iloc[0]
        values = west.expression[[f"{expected['patient']}-T"]]
        for given in (values, np.sqrt(values + 5) * 3):
            path = write(demo, "one.tsv", given.reset_index())
            [call] = demo.classify(release.name, path).to_dict("records")
            assert (call["subtype"], call["risk_score"]) == (group, expected["risk_score"])

    study = {"release": release.name, "validation": ["demo_pairs_elsewhere"]}
    write(demo, "studies/locked.yaml", study)
    build(demo, "locked")
    both = demo.sql("from performance where metric = 'c_index' and evidence = 'independent'")
    assert len(both) == 2 and both["estimate"].nunique() == 1
    assert "the risk groups" in report(demo, "locked")
    assert "better than chance" not in report(demo, "locked")


def test_a_trials_other_arm_is_called_by_the_held_out_signature_too(tmp_path):
    east = DISEASE.cohort("east", 200, 20)
    east = replace(east, clinical=east.clinical.assign(arm=["old", "old", "old", "new"] * 50))
    lake = pair_lake(tmp_path, {"east": east}, where="arm = 'old'")
    edit(lake, "cohorts/east.yaml", treatment={"arm": "arm", "control": "old"})
    build(lake)
    assert lake.sql("from held_out_other_arms")["subtype"].count() == 50
    evidence = set(lake.sql("from survival_tests where test = 'interaction'")["evidence"])
    assert "cross_validated" in evidence and "blind" not in evidence


def test_batch_correction_touches_neither_labels_nor_calls(tmp_path):
    east, north = DISEASE.cohort("east", 90, 20), DISEASE.cohort("north", 60)
    shift = np.random.default_rng(0).normal(0, 1, (len(north.expression), 1))
    north = replace(north, expression=north.expression + shift)
    others = north.expression.drop(DISEASE.gene_list[:12])  # a copy of these would be left out
    noise = np.random.default_rng(1).normal(0, 3, others.shape)
    again = replace(north, expression=north.expression.add(0 * others + noise, fill_value=0) + 0.5)
    lake = pair_lake(
        tmp_path,
        {"east": east, "north": north, "again": again},
        discovery=["east", "north"],
        validation=["again"],
        reference=[],
        features=DISEASE.gene_list[:12],
    )
    edit(lake, "cohorts/again.yaml", batch="north", id_space="others")
    scores = {}
    for correct in (False, True):
        edit(lake, "studies/pairs.yaml", correct=correct)
        scores[correct] = build_one(lake, "studies/pairs/labels")(RISK_SCORES)
    assert build_one(lake, "studies/pairs/harmonised/mrna").summary["corrected"]
    assert scores[True]["score"].nunique() > 2
    pd.testing.assert_frame_equal(scores[True], scores[False])
    called = build_one(lake, "studies/pairs/assignments/again")(ASSIGNMENT_SCORES)
    own = scores[True].query("cohort == 'north'")
    assert called["risk_score"].tolist() == own["score"].tolist()


def test_a_cohort_without_the_genes_is_not_evaluable_unless_they_are_chosen_by_it(tmp_path):
    west = DISEASE.cohort("west", 60)
    west = replace(west, expression=west.expression.drop(["SIM001", "SIM002"]))
    east = DISEASE.cohort("east", 150)
    east = replace(east, clinical=east.clinical.drop(columns="stage"))
    genes = DISEASE.gene_list[:10]
    bare = replace(west, expression=west.expression.drop(genes[2:]))
    cohorts = {"east": east, "west": west, "bare": bare}
    lake = pair_lake(tmp_path, cohorts, validation=["west", "bare"], features=genes)
    build(lake)
    assert "In bare the risk score is not evaluable" in report(lake)
    assert not lake.sql("from assignments")["subtype"].count()
    assert not len(lake.sql("from performance where cohort = 'west'"))
    for text in ("all are needed", "too few reference samples", "Gain over stage"):
        assert text in report(lake)
    edit(
        lake,
        "studies/pairs.yaml",
        validation=["west"],
        features={"genes": genes, "measured_in": "validation"},
    )
    assert build_one(lake, "studies/pairs/signature_in/west").summary["scored"] == 60


@pytest.mark.parametrize("cause", ["no pair passes", "no gene differs", "no events"])
def test_an_empty_signature_is_a_result(tmp_path, cause):
    east = DISEASE.cohort("east", 46, 46, effect=0)
    if cause == "no events":
        east = replace(east, clinical=east.clinical.assign(os_event=0))
    settings = {"no pair passes": {"max_p": 1e-12}, "no gene differs": {"min_log2_fold_change": 9}}
    lake = pair_lake(
        tmp_path,
        {"east": east, "west": DISEASE.cohort("west", 30)},
        validation=["west"],
        signature=QUICK | settings.get(cause, {}),
        covariates=["stage"],
        immune="../cells.tsv",
        drugs={"expression": "../lines.tsv", "response": "../ic50.tsv"},
        gene_sets=["../sets.gmt"],
    )
    given = zip(
        ("cells", "lines", "ic50"), (DISEASE.cell_signature, *DISEASE.cell_lines()), strict=True
    )
    for name, table in given:
        write(lake, f"{name}.tsv", table.reset_index())
    write(lake, "sets.gmt", "\t".join(["listed", "simulated", *DISEASE.gene_list]))
    build(lake)
    assert "The signature is empty" in report(lake)
    assert set(lake.sql("from labels")["subtype"]) == {"low"}
    assert not lake.sql("from assignments")["subtype"].count()
    assert set(lake.sql("from performance")["estimate"].dropna().round(9)) <= {0.5}
    path = write(lake, "one.tsv", east.expression.iloc[:, :1].reset_index())
    assert lake.classify(lake.release("pairs").name, path)["reason"][0] == "empty_signature"


def test_patients_without_follow_up_are_scored_but_not_learned_from(tmp_path):
    east = DISEASE.cohort("east", 80, 20)
    east.clinical.loc[:9, ["os_days", "os_event"]] = np.nan
    lake = pair_lake(tmp_path, {"east": east})
    assert len(build_one(lake, "studies/pairs/labels")(tables.LABELS)) == 80
    held_out = build_one(lake, "studies/pairs/held_out")(tables.HELD_OUT)
    assert len(held_out) == 24 and not held_out["patient"].isin(east.clinical["patient"][:10]).any()


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"features": {"cox_top": 10}}, "does not apply to a signature"),
        ({"signature": {"clinical": ["os_event"]}}, "is an outcome"),
        ({"signature": {"selection": "forest"}}, "lasso"),
    ],
)
def test_settings_that_would_mislead_are_refused(tmp_path, study, message):
    lake = pair_lake(tmp_path, {"east": DISEASE.cohort("east", 20)}, **study)
    assert message in lake.status().problems[0]


def test_too_little_follow_up_is_refused(tmp_path):
    east = DISEASE.cohort("east", 20)
    east.clinical.loc[5:, ["os_days", "os_event"]] = np.nan
    with pytest.raises(StepFailure, match="5 discovery patients"):
        build_one(pair_lake(tmp_path, {"east": east}), "studies/pairs/labels")
