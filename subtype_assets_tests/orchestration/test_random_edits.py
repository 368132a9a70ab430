"""Whatever the edits, a lake that was refreshed equals one built from scratch, names aside."""

import random

import pandas as pd
import pytest

from subtype_assets_tests.lakes import add_cohort, build, edit
from subtype_assets_tests.orchestration.edits import (
    POOL,
    change_clinical,
    contents,
    copy_of,
    deliver,
    follow_up,
)

SETTINGS = {
    "k": [3, 4, [3, 4]],
    "seed": [1, 2],
    "learners": [["kmeans"], ["kmeans", "hierarchical"], {"kmeans": {"starts": 2}}],
    "where": [None, "age > 55", "stage <> 'III'"],
    "covariates": [[], ["age"], ["age", "sex"]],
    "guide": [None, "histology"],
    "features": [{"most_variable": 100}, {"most_variable": 200}],
    "discovery": [["north"], ["nor*"]],
}


def edit_setting(lake, chance):
    key = chance.choice(sorted(SETTINGS))
    edit(lake, "studies/small.yaml", **{key: chance.choice(SETTINGS[key])})


def toggle_cohort(lake, chance):
    path = lake.layout.cohorts / "nordic.yaml"
    path.unlink() if path.exists() else add_cohort(lake, "nordic", 40)
    edit(lake, "studies/small.yaml", discovery=["nor*"], correct=False)


EDITS = [
    edit_setting,
    edit_setting,
    edit_setting,
    toggle_cohort,
    lambda lake, chance: deliver(lake, chance.sample(range(POOL), 75)),
    lambda lake, chance: deliver(lake, range(70)),
    lambda lake, chance: follow_up(lake),
    lambda lake, chance: change_clinical(lake, age=lambda t: t["age"] + chance.choice([-3, 3])),
]


def named_results(lake):
    """What the commit names, with each subtype called after its first patient."""
    firsts = "(select subtype, min(patient) as first from labels group by all) using (subtype)"
    return [
        lake.sql(f"select * exclude (subtype) from {view} join {firsts} order by all")
        for view in ("labels", "mutation_tests", "subtypes")
    ]


@pytest.mark.parametrize("seed", range(2))
def test_refreshing_equals_building_from_scratch(lake, history, tmp_path, seed):
    chance = random.Random(seed)
    for step in range(3):
        for change in chance.choices(EDITS, k=chance.randint(1, 3)):
            change(lake, chance)
        lake.run()
        scratch = copy_of(lake, tmp_path / f"scratch{step}", "store", "reports")
        build(scratch, draws=False)
        assert contents(lake) == contents(scratch)
        for ours, theirs in zip(named_results(lake), named_results(scratch), strict=True):
            pd.testing.assert_frame_equal(ours, theirs)
        assert not lake.status().stale
