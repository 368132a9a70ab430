"""A setting that changes no step is an error."""

import pytest

from subtype_assets import Lake
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.lakes import EXAMPLES, small_lake, write

PAIRS = {"preset": "gene_pairs"}


def problem(root, settings):
    lake = small_lake(root)
    write(lake, "studies/small.yaml", {"discovery": "north"} | settings)
    graph = build_graph(lake.layout, Ledger(lake.layout), checks_methods=True)
    return graph.problems.get("studies/small")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        (PAIRS | {"learners": ["kmeans"], "k": 3, "network": {}}, "`learners`, `k`, `network`"),
        (PAIRS | {"network": {"penalty": 4}}, "`network: penalty`"),
        (PAIRS | {"ensemble": "vote", "seeds": 3}, "`ensemble`, `seeds`"),
        (PAIRS | {"classifier": {"rule": "rank"}}, "`classifier: rule`"),
        (PAIRS | {"min_subtype_size": 9, "batch_factors": "plate"}, "`min_subtype_size`, `batch"),
        ({"signature": {}, "compare_k": 3}, "`compare_k`"),
        ({"permutations": 50}, "`permutations`"),
        ({"trial": {"rmst_months": 12}}, "`trial: rmst_months`"),
        ({"preset": "consensus", "profiles": {"ssgsea": True}}, "`profiles: ssgsea`"),
    ],
)
def test_it_is_named(tmp_path, settings, named):
    found = problem(tmp_path, settings)
    assert f"small.yaml: {named}" in found
    assert "no effect" in found


@pytest.mark.parametrize(
    "settings",
    [
        {"title": "T", "views": "mrna", "endpoints": "pfi", "seed": 1, "correct": False},
        {"features": {"most_variable": 50, "per_view": {"mrna": {"standardise": True}}}},
        PAIRS | {"signature": {"cut_off": "median", "selection": "lasso"}, "trial": {}},
        {"validation": "trial_*", "trial": {"rmst_months": 12}},
    ],
)
def test_one_that_repeats_the_default_or_awaits_a_cohort_is_not(tmp_path, settings):
    assert problem(tmp_path, settings) is None


def test_nor_is_any_in_the_examples(data):
    for folder in EXAMPLES.glob("*/studies"):
        layout = Lake(folder.parent).layout
        problems = build_graph(layout, Ledger(layout), checks_methods=True).problems
        assert not [text for text in problems.values() if "no effect" in text]
