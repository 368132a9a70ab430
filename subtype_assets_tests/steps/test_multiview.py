"""Studies of several views and of a user's own labels, through the lake."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets import Lake
from subtype_assets.errors import SubtypeError
from subtype_assets_tests import multiview
from subtype_assets_tests.lakes import build, edit, write

STUDY = {
    "discovery": ["east", "west"],
    "learners": ["kmeans", "nemo", "lracluster"],
    "seeds": 1,
    "k": 3,
    "compare_with": "planted",
    "profiles": {"ensembles": []},
}
COUNTED = {"ensembles": [], "count_test": "voom"}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """West has no miRNA."""
    lake = Lake(tmp_path_factory.mktemp("views"))
    multiview.add_cohort(lake, "east", 45, ("mrna", "mirna", "flags"))
    multiview.add_cohort(lake, "west", 30, ("mrna", "flags"), seed=1)
    return lake


def run(lake, name, **settings):
    write(lake, f"studies/{name}.yaml", STUDY | settings)
    build(lake, name)
    return lake.compare(name).set_index("method")


def with_own_labels(lake, name, table, **settings):
    write(lake, f"studies/{name}.tsv", table)
    learners = {"kmeans": {}, "mine": {"labels": f"{name}.tsv", **settings}}
    return run(lake, name, views="flags", learners=learners)


def test_a_view_that_one_cohort_lacks_drops_nobody(lake):
    compared = run(lake, "both", profiles=COUNTED)
    assert (compared["patients"] == 75).all() and (compared["ari_planted"] > 0.9).all()
    fitted = lake.sql(
        "select learner, sum(is_fitted::int) from base_partitions where study = 'both' group by all"
    )
    assert dict(fitted.to_numpy()) == {"kmeans": 36, "lracluster": 36, "nemo": 75}
    counts = lake.sql("from marker_counts where study = 'both' and view = 'mrna'")
    assert list(counts["up"]) == [multiview.MARKED] * 3
    assert "Grey is not measured" in (lake.layout.root / "reports/both.html").read_text()


def test_a_narrow_view_of_mutations_is_not_drowned_by_wide_noise(lake):
    clinical = multiview.add_cohort(lake, "south", 45, ("flags",))
    noise = pd.DataFrame(np.random.default_rng(0).normal(8, 3, (3000, 45)).round(2))
    noise = noise.set_axis(clinical["patient"], axis=1).rename(index="G{}".format)
    write(lake, "cohorts/noise.tsv", noise.rename_axis("gene").reset_index())
    views = {
        "mrna": {"path": "noise.tsv", "scale": "log2"},
        "mutated": {"path": "south.maf", "scale": "binary"},
    }
    edit(lake, "cohorts/south.yaml", views=views)
    compared = run(lake, "narrow", discovery="south", learners=["kmeans"])
    assert (compared["ari_planted"] == 1).all()
    counts = lake.sql("from marker_counts where study = 'narrow'").groupby("view")["up"]
    assert counts.agg(sorted).to_dict() == {"mrna": [0, 0, 0], "mutated": [19, 38, 57]}


def test_a_corrected_view_is_not_tested_as_counts_or_flags(lake):
    multiview.add_cohort(lake, "apart", 30, ("mrna", "flags"), seed=2)
    edit(lake, "cohorts/apart.yaml", batch="two")
    study = {"discovery": ["west", "apart"], "correct": True, "learners": ["kmeans"]}
    run(lake, "corrected", profiles=COUNTED, **study)
    tests = lake.sql("select distinct test from markers where study = 'corrected'")
    assert list(tests["test"]) == ["moderated_t"]
    assert "The voom test of mrna" in (lake.layout.root / "reports/corrected.html").read_text()


def test_clustomics_may_give_another_k(lake):
    compared = run(lake, "own_k", ensemble="clustomics", k=5)
    assert compared.loc["kmeans", "clusters"] == 5
    found = compared.loc["clustomics", "clusters"]
    assert found != 5
    assert (
        f"the ensemble gave {found} groups" in (lake.layout.root / "reports/own_k.html").read_text()
    )


def test_a_failing_learner_is_named_and_the_others_are_kept(lake):
    with pytest.raises(SubtypeError, match=r'"pfa" failed.*at least 2 views'):
        run(lake, "failing", views="mrna", learners=["hierarchical", "pfa"])
    edit(lake, "studies/failing.yaml", learners=["hierarchical"])
    assert not any("base_partitions" in key for key in build(lake, "failing"))


def test_own_labels_vote_for_the_patients_that_they_name(lake):
    table = pd.read_csv(lake.layout.root / "cohorts/east.clinical.tsv", sep="\t")
    table.loc[0, "planted"] = None
    mine = with_own_labels(lake, "mine", table[::-1], column="planted").loc["mine"]
    assert (mine["patients"], mine["clusters"], mine["ari_planted"]) == (44, 3, 1)
    assert lake.sql("select count(*) from labels where study = 'mine'").iloc[0, 0] == 75


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"patient": ["x1", "x2"], "label": ["a", "b"]}, "no id in common"),
        ({"patient": ["east-001"] * 2, "label": ["a", "b"]}, "a second label"),
        ({"patient": ["east-001", "east-002"], "label": ["a", "a"]}, "needs 2 to 26"),
        ({"patient": ["east-001", "east-002"], "relapse": [0, 1]}, "like an outcome"),
        ({"patient": ["east-001"], "first": ["a"], "second": ["b"]}, "`column`"),
    ],
)
def test_faulty_own_labels_get_one_message_without_ids(lake, columns, message):
    with pytest.raises(SubtypeError, match=message) as caught:
        with_own_labels(lake, "faulty", pd.DataFrame(columns))
    assert "east-0" not in str(caught.value)


def test_pinsplus_alone_chooses_k_and_the_methods_say_how_it_ran(lake):
    run(lake, "pins", views=["mrna", "flags"], learners=["pinsplus"], k=[2, 3, 4])
    page = (lake.layout.root / "reports/pins.html").read_text()
    assert "The rule of pinsplus chose k = 3" in page
    assert "PINSPlus was held to" in page
