"""Biological names for subtypes."""

import re

import pytest

from subtype_assets.store.run import StepFailure
from subtype_assets_tests.lakes import add_cohort, build, edit, small_lake, write

NAMES = {"A": "Basal", "B": "HER2+ <b>"}


@pytest.mark.parametrize("preset", ["tree", "consensus"])
def test_names_reach_tables_reports_and_releases_and_go_with_their_group(tmp_path, preset):
    lake = small_lake(tmp_path, validation="south")
    add_cohort(lake, "south", 40)
    if preset == "tree":
        write(lake, "studies/small.yaml", {"discovery": "north", "validation": "south"})
    build(lake, draws=False)
    edit(lake, "studies/small.yaml", names=NAMES | {"Z": "Gone"})
    assert set(build(lake)) == {"studies/small/publish", "studies/small/report"}
    for view in ("labels", "assignments", "markers", "findings"):
        pairs = dict(lake.sql(f"select distinct subtype, name from {view}").dropna().to_numpy())
        assert pairs == NAMES | {"C": "C", "D": "D"}
    page = (tmp_path / "reports/small.html").read_text()
    assert ">Basal<" in page and "HER2+ &lt;b&gt;" in page and "HER2+ <b>" not in page
    assert "is dropped, since no subtype is Z" in page

    calls = lake.classify(lake.release("small").name, tmp_path / "data/demo/south.counts.tsv")
    assert set(calls.loc[calls["subtype"] == "A", "name"]) == {"Basal"}
    if preset == "consensus":
        edit(lake, "studies/small.yaml", k=2)
        build(lake)
        assert "Basal" not in set(lake.sql("from labels")["name"])
        edit(lake, "studies/small.yaml", k=4, names={"A": "B"})
        with pytest.raises(StepFailure, match="the same name"):
            build(lake)


def test_a_name_may_hold_the_words_that_join_names(tmp_path):
    lake = small_lake(tmp_path, discovery=["north", "south"], pool_cohorts=True)
    add_cohort(lake, "south", 80)
    build(lake, draws=False)
    query = "select text from findings where claim = 'survival_within_cohorts'"
    worst, best = re.search(r"(\w) fares worst and (\w) best", lake.sql(query)["text"][0]).groups()
    edit(lake, "studies/small.yaml", names={worst: "Hot vs cold", best: "ER+, PR+ vs 1.2"})
    build(lake, draws=False)
    assert "Hot vs cold fares worst and ER+, PR+ vs 1.2 best" in lake.sql(query)["text"][0]
