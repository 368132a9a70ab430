"""A rerun gives what a second study with that one change gives."""

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, davies_bouldin_score

from subtype_assets import Lake
from subtype_assets.report.blocks import figures_in
from subtype_assets.report.drawing import render
from subtype_assets.report.sections import reruns
from subtype_assets.steps import tables
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.steps.subtypes.comparison import METHOD_COMPARISON
from subtype_assets.steps.subtypes.method_labels import METHOD_LABELS
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.lakes import build, build_one, results_of, write
from subtype_assets_tests.multiview import add_cohort

VIEWS = ("mrna", "mirna", "flags")
LEARNERS = {"kmeans": {}, "spectral": {}, "pfa": {}}
# More clusters than were planted, so that every change shows in the labels.
STUDY = {"discovery": "north", "learners": LEARNERS, "seeds": 1, "k": 5, "min_subtype_size": 3}
ASKED = {"views": True, "learners": True, "seeds": 1, "columns": "planted", "cohorts": True}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("reruns"))
    add_cohort(lake, "north", views=VIEWS)
    add_cohort(lake, "south", 60, VIEWS, seed=1)
    settings = {
        "reruns": ASKED | {"settings": {"spectral": {"neighbours": [4]}}},
        "profiles": {"method_outcomes": True, "ensembles": []},
    }
    write(lake, "studies/main.yaml", STUDY | settings | {"validation": "south"})
    build(lake, "main", draws=False)
    return lake


def clusters(lake, method, cohort="north"):
    rows = lake.sql(
        f"from method_labels where method = '{method}' and cohort = '{cohort}'"
    ).dropna()
    return rows.set_index("patient")["cluster"]


@pytest.mark.parametrize(
    ("method", "change"),
    [
        ("seed 2", {"seed": 2}),
        ("without kmeans", {"learners": ["pfa", "spectral"]}),
        ("spectral alone", {"learners": ["spectral"]}),
        ("spectral: neighbours = 4", {"learners": LEARNERS | {"spectral": {"neighbours": 4}}}),
        ("without mrna", {"views": ["mirna", "flags"]}),
        ("mirna alone", {"views": ["mirna"], "learners": ["kmeans", "spectral"]}),
    ],
)
def test_it_equals_a_study_with_that_change(lake, method, change):
    write(lake, "studies/other.yaml", STUDY | change)
    expected = build_one(lake, "studies/other/labels")(tables.LABELS).set_index("patient")
    found = clusters(lake, method)
    assert list(found.index) == list(expected.index)
    assert adjusted_rand_score(found, expected["subtype"]) == 1
    own = adjusted_rand_score(found, clusters(lake, "vote")[found.index])
    rows = lake.sql(f"from method_comparison where method = '{method}' and cohort = 'discovery'")
    assert rows["consensus_ari"][0] == pytest.approx(own) and own < 1


def test_a_tree_is_grown_again_too(lake):
    write(lake, "studies/tree.yaml", {"discovery": "north", "reruns": {"seeds": 1}})
    write(lake, "studies/other.yaml", {"discovery": "north", "seed": 2})
    found = build_one(lake, "studies/tree/reruns/seeds")(METHOD_LABELS)["cluster"]
    expected = build_one(lake, "studies/other/labels")(tables.LABELS)["subtype"]
    assert adjusted_rand_score(found, expected) == 1


def test_a_validation_cohort_is_clustered_afresh_and_set_against_its_calls(lake):
    found = clusters(lake, "the whole procedure", "south")
    rows = lake.sql("from assignments join clinical using (cohort, patient)").set_index("patient")
    assert adjusted_rand_score(rows["planted"][found.index], found) > 0.6
    called = rows["subtype"].dropna()
    row = lake.sql("from method_comparison where method = 'the whole procedure'").iloc[0]
    assert row["cohort"] == "south"
    assert row["consensus_ari"] == pytest.approx(adjusted_rand_score(found[called.index], called))
    assert lake.sql("from method_survival where cohort = 'south'")["exploratory_p"].max() < 0.01


def test_curves_are_those_of_lifelines(lake):
    found = clusters(lake, "k-means on planted")
    followed = lake.sql("from endpoints").set_index("patient").loc[found.index[found == 1]]
    fitted = KaplanMeierFitter().fit(followed["time_days"], followed["is_event"])
    steps = lake.sql("from method_curves where method = 'k-means on planted' and cluster = 1")
    assert len(steps) > 10
    np.testing.assert_allclose(steps["survival"], fitted.predict(steps["time_days"].to_numpy()))


def test_the_indices_are_those_of_scikit_learn(lake):
    write(lake, "studies/one.yaml", STUDY | {"views": "mrna", "learners": "kmeans"})
    values = build_one(lake, "studies/one/harmonised/mrna")(tables.HARMONISED_VALUES).values
    made = build_one(lake, "studies/one/comparison")
    labels = made(METHOD_LABELS)["cluster"][: len(values)]
    row = made(METHOD_COMPARISON).iloc[0]
    assert row["davies_bouldin"] == pytest.approx(davies_bouldin_score(values, labels), 1e-4)
    assert row["calinski_harabasz"] == pytest.approx(calinski_harabasz_score(values, labels), 1e-4)


def test_the_report_has_each_kind_and_compare_has_none(lake):
    figures = {f.name: f for f in figures_in(reruns.section(results_of(lake, "main")).blocks)}
    assert {"reruns_views", "reruns_south_curves_os", "reruns_columns_curves_os"} <= set(figures)
    assert b"mirna alone (k = 5)" in render(figures["reruns_views"], "svg")[0]
    assert b"kmeans alone" in render(figures["reruns_south_curves_os"], "svg")[0]
    assert set(lake.compare("main")["method"]) == {"vote", *LEARNERS}


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"settings": {"snf": {"neighbours": 5}}}, "does not run"),
        ({"settings": {"spectral": {"neighbors": 5}}}, "no setting"),
        ({"columns": "os_days"}, "is an outcome"),
        ({"cohorts": True}, "no effect"),
    ],
)
def test_a_rerun_that_cannot_be_is_refused_before_any_work(lake, asked, message):
    path = write(lake, "studies/bad.yaml", STUDY | {"reruns": asked})
    graph = build_graph(lake.layout, Ledger(lake.layout), ["bad"], checks_methods=True)
    path.unlink()
    assert message in str(graph.problems)
