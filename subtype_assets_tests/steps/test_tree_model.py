"""A study whose labels come with a tree: its model, other platforms, and its release."""

import pandas as pd
import pytest

from subtype_assets import InputError, RunError
from subtype_assets.steps import tables
from subtype_assets.steps.subtypes import consensus
from subtype_assets_tests.lakes import QUICK_STUDY, add_cohort, build, edit, small_lake, write
from subtype_assets_tests.steps.test_validation import TRUTH, add_array


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """The consensus groups, with the first two joined under one node and a node below the first."""
    flat = consensus.build

    def with_tree(*arguments, **params):
        result = flat(*arguments, **params)
        leaves = result.tables[tables.LABELS].rename(columns={"subtype": "node"})
        joined = leaves[leaves["node"] < "⟦03⟧"].assign(node="⟦01⟧+⟦02⟧")
        below = leaves[leaves["node"] == "⟦01⟧"][2:].assign(node="⟦01⟧.1")
        nodes = [leaves.assign(node="all"), joined, leaves, below]
        result.tables[tables.MEMBERSHIPS] = pd.concat(nodes)
        return result

    lake = small_lake(
        tmp_path_factory.mktemp("lake"), validation=["v_*"], classifier={"rule": "discriminant"}
    )
    add_cohort(lake, "v_same", 60)
    add_array(lake, "v_array")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(consensus, "build", with_tree)
        build(lake)
    return lake


def test_other_cohorts_descend_the_tree_to_their_planted_subtypes(lake):
    assert "2 splits" in (lake.layout.root / "reports/small.html").read_text()
    platforms = lake.sql("from platforms").set_index("cohort")
    assert platforms["is_derived"].to_dict() == {"v_array": True, "v_same": False}
    found = lake.sql(TRUTH.replace("assignments", "labels"))
    planted = found.groupby("subtype")["planted_subtype"].agg(lambda own: own.mode()[0])
    calls = lake.sql(TRUTH)
    is_right = calls["subtype"].map(planted) == calls["planted_subtype"]
    assert is_right.groupby(calls["cohort"]).mean().min() > 0.9


def test_its_release_gives_the_calls_of_the_lake(lake):
    release = lake.release("small")
    calls = lake.classify(release.file, lake.layout.root / "data/v_array.tsv", like="v_array")
    own = lake.sql("from assignments where cohort = 'v_array' order by patient")
    assert calls["subtype"].tolist() == own["subtype"].tolist()
    assert calls["confidence"].equals(own["confidence"])


def test_a_node_below_the_subtypes_is_analysed_but_calls_nobody_new(lake):
    write(lake, "studies/inner.yaml", QUICK_STUDY | {"within": "small/A.1", "k": 2})
    build(lake)
    members = lake.sql("from memberships where study = 'small' and node = 'A.1'")["patient"]
    assert set(lake.sql("from labels where study = 'inner'")["patient"]) == set(members)
    with pytest.raises(InputError, match="below the subtypes"):
        lake.classify(lake.release("inner").file, lake.layout.root / "data/demo/v_same.counts.tsv")
    edit(lake, "studies/inner.yaml", validation=["v_same"])
    with pytest.raises(RunError, match="calls only its subtypes"):
        build(lake)
