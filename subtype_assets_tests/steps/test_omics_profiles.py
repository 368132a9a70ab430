"""The `weslr` preset on simulated views: partial, binary, wide and narrow."""

import io

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from subtype_assets import Lake
from subtype_assets.methods.profiles.exact_test import exact_test
from subtype_assets_tests import multiview
from subtype_assets_tests.browser import check_report
from subtype_assets_tests.lakes import build, subtype, write


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("omics"))
    multiview.add_cohort(lake, "east")
    multiview.add_gene_sets(lake, "studies/sets.gmt", "<b>set")
    multiview.add_targets(lake, "studies/targets.gmt")
    study = {
        "preset": "weslr",
        "discovery": "east",
        "views": ["mrna", "mirna", "flags"],
        "k": [2, 3, 4],
        "compare_with": "planted",
        "gene_sets": "sets.gmt",
        "permutations": 400,
        "profiles": {"mirna_targets": "targets.gmt", "markers": 30},
    }
    write(lake, "studies/multi.yaml", study)
    done = subtype(lake, "run")
    assert done.returncode == 0, done.stderr
    return lake


@pytest.fixture(scope="module")
def planted(lake):
    return multiview.planted_of(lake, "multi")


def delivered(lake, view):
    """A view's file, as patients by features, and those patients' subtypes."""
    values = pd.read_csv(lake.layout.root / f"cohorts/east.{view}.tsv", sep="\t", index_col=0).T
    labels = lake.sql("select patient, subtype from labels").set_index("patient")["subtype"]
    return values, labels[values.index]


def test_every_patient_is_labelled_though_some_lack_a_view(lake):
    table = lake.sql("select subtype, planted from labels join clinical using (cohort, patient)")
    assert len(table) == 75
    assert adjusted_rand_score(table["subtype"], table["planted"]) == 1


def test_the_leading_markers_of_every_view_are_the_planted_ones(lake, planted):
    top = lake.sql("from markers where other is null and direction = 'up' and rank <= 10")
    assert top.groupby("view")["test"].first().to_dict() == {
        "flags": "fisher",
        "mirna": "moderated_t",
        "mrna": "exact",
    }
    assert len(top) == 3 * 3 * 10 and top["is_marker"].all()
    numbers = top["feature"].str.extract(r"(\d+)")[0].astype(int)
    assert (numbers // multiview.MARKED == top["subtype"].map(planted)).all()


def test_effects_and_exact_tests_match_the_delivered_files(lake):
    found = lake.sql("from markers where subtype = 'A' and other = 'B'").set_index("feature")
    values, labels = delivered(lake, "mirna")
    own = found[found["view"] == "mirna"]
    changes = values[labels == "A"].mean() - values[labels == "B"].mean()
    assert own["effect"].to_numpy() == pytest.approx(changes[own.index], abs=1e-5)

    values, labels = delivered(lake, "flags")
    for name, row in found[found["view"] == "flags"].iterrows():
        cells = [[(values[name][labels == g] == v).sum() for v in (0, 1)] for g in "AB"]
        assert row["p_value"] == pytest.approx(stats.fisher_exact(cells).pvalue)

    values, labels = delivered(lake, "mrna")
    direct = exact_test(values.to_numpy(float), labels.map("ABC".index).to_numpy(), pairwise=True)
    direct = direct.query("group == 0 and other == 1").set_index(values.columns)
    own = found[found["view"] == "mrna"]
    assert len(own) == 60
    expected = direct["log2_fold_change"][own.index]
    assert own["effect"].to_numpy() == pytest.approx(expected, abs=1e-3)


def test_every_feature_is_summarised_and_tested_in_every_subtype(lake):
    found = lake.sql("from feature_tests where view = 'mirna'").set_index(["subtype", "feature"])
    values, labels = delivered(lake, "mirna")
    assert len(found) == 3 * values.shape[1]
    for name in "ABC":
        own, inside = found.loc[name].loc[values.columns], values[labels == name]
        expected = [inside.mean(), inside.std(), inside.mean() - values[labels != name].mean()]
        np.testing.assert_allclose(own[["mean", "sd", "effect"]].T, expected, atol=1e-5)
        np.testing.assert_allclose(own["fdr"], stats.false_discovery_control(own["p_value"]))
    columns = "view, subtype, feature, effect, fdr"
    leading = f"select {columns} from markers where other is null"
    assert lake.sql(f"{leading} except select {columns} from feature_tests").empty


def test_each_gene_set_analysis_finds_the_planted_sets(lake, planted):
    raised = lake.sql("from over_representation where other is null and direction = 'up'")
    found = dict(list(raised[raised["fdr"] < 0.05].groupby("collection")))
    expected = [f"<b>set{planted[name]}" for name in "ABC"]
    assert list(found["gene_sets"]["gene_set"]) == expected
    assert [name for name in found["targeted_sets"]["gene_set"] if name in expected] == expected
    row = found["gene_sets"].iloc[0]
    tail = stats.hypergeom.sf(row["overlap"] - 1, 600, row["size"], row["markers"])
    assert row["p_value"] == pytest.approx(tail, rel=1e-6, abs=0)
    regulators = found["mirna_targets"]
    numbers = regulators["gene_set"].str.extract(r"(\d+)")[0].astype(int)
    assert len(numbers) == 60
    assert (numbers // multiview.MARKED == regulators["subtype"].map(planted)).all()
    for query in (
        "select subtype, arg_max(gene_set, nes) from preranked group by all",
        "select subtype, arg_max(gene_set, score) from gene_set_scores "
        "join labels using (cohort, patient) group by all",
    ):
        assert dict(lake.sql(query).to_numpy()) == {s: f"<b>set{g}" for s, g in planted.items()}


def test_burden_and_fraction_altered_are_those_simulated(lake, planted):
    medians = lake.sql("from burden_tests").set_index(["measure", "subtype"])["median"]
    for name, group in planted.items():
        assert medians["mutations_per_megabase", name] == pytest.approx((group + 1) / 2)
        assert medians["fraction_altered", name] == pytest.approx((group + 1) / 10)


def test_the_c_index_is_near_that_of_the_true_risks(lake):
    clinical = lake.sql("from clinical")
    risk = clinical["planted"].str[1].astype(int)
    true = concordance_index(clinical["os_days"], -risk, clinical["os_event"])
    [row] = lake.sql("from performance where model = 'subtype'").to_dict("records")
    assert row["lower"] < true < row["upper"] and row["lower"] > 0.5
    assert (row["evidence"], row["patients"]) == ("blind", 75)


def test_the_prediction_index_prefers_the_planted_k(lake):
    assert lake.sql("select arg_max(k, cpi) from prediction_index").iloc[0, 0] == 3


def test_compare_lists_every_learner_and_ensemble(lake):
    table = pd.read_csv(io.StringIO(subtype(lake, "compare", "multi").stdout)).set_index("method")
    assert sorted(table.index) == sorted(
        ["weslr", "vote", "coassociation", "clustomics", "mocluster", "lracluster", "snf", "pfa"]
    )
    assert list(table.index[table["is_used"]]) == ["weslr"]
    assert np.isfinite(table[["seconds", "silhouette", "exploratory_p"]].to_numpy()).all()
    labels = lake.sql("from method_labels join clinical using (cohort, patient)")
    for method, rows in labels.groupby("method"):
        expected = adjusted_rand_score(rows["cluster"], rows["planted"])
        assert table.loc[method, "ari_planted"] == pytest.approx(expected)
    refused = subtype(lake, "compare", "mutli")
    assert refused.returncode and "multi" in refused.stderr and "Traceback" not in refused.stderr


def test_the_report_shows_them_all_and_names_no_patient(lake):
    path = lake.layout.root / "reports/multi.html"
    text = check_report(path)
    for phrase in ("Markers: ", "<b>set0", "weights that the ensemble learned", "exploratory"):
        assert phrase in text
    assert "east-0" not in path.read_text()


def test_new_follow_up_redoes_no_ensemble_or_marker(lake):
    path = "cohorts/east.clinical.tsv"
    clinical = pd.read_csv(lake.layout.root / path, sep="\t")
    write(lake, path, clinical.assign(os_days=clinical["os_days"] + 30))
    rebuilt = {key.split("/")[2] for key in build(lake) if key.startswith("studies/")}
    assert {"concordance", "comparison_survival"} <= rebuilt
    assert not rebuilt & {"labels", "ensembles", "comparison", "markers", "prediction_index"}
