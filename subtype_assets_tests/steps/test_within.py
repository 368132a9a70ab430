"""A study within one node of another."""

import pytest

from subtype_assets import RunError
from subtype_assets.steps.data.within import OUTSIDE
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.audit.scenes import PLANTED, REASON, copy_of, holders, rename, written
from subtype_assets_tests.lakes import QUICK_STUDY, add_cohort, build, edit, small_lake, write

INNER = QUICK_STUDY | {"k": 2}


def who(lake, view, study, condition="true"):
    return set(lake.sql(f"from {view} where study = '{study}' and {condition}")["patient"])


def in_node(lake):
    within = lake.sql("from subtypes where study = 'small' order by patients desc, subtype")
    return tuple(within["subtype"][:2])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The parent had other letters first, so they are not those that an empty lake would give."""
    lake = small_lake(tmp_path_factory.mktemp("lake"), k=2, validation=["east", "west"])
    add_cohort(lake, "east", 60)
    add_cohort(lake, "west", 20)
    rename(lake, "north", "north-00007", PLANTED)
    build(lake)
    edit(lake, "studies/small.yaml", k=4)
    build(lake)
    assert in_node(lake) != ("A", "B")
    node = "+".join(in_node(lake))
    write(lake, "studies/inner.yaml", INNER | {"within": f"small/{node}", "validation": ["east"]})
    lake.run("inner")
    lake.release("inner")
    return lake


@pytest.fixture
def lake(built, tmp_path):
    return copy_of(built, tmp_path)


def test_only_the_nodes_patients_are_clustered_and_called(built):
    inside = f"subtype in {in_node(built)}"
    for view, cohort in (("labels", "north"), ("assignments", "east")):
        members = who(built, view, "small", f"cohort = '{cohort}' and {inside}")
        others = who(built, view, "small", f"cohort = '{cohort}'") - members
        assert members and others
        assert who(built, view, "inner") == members
        excluded = who(
            built, "exclusions", "inner", f"cohort = '{cohort}' and reason = '{OUTSIDE}'"
        )
        assert excluded >= others and not excluded & members
    evidence = built.sql("from survival_tests where study = 'inner' and cohort = 'discovery'")
    assert set(evidence["evidence"]) == {"blind"}


def test_classify_asks_the_parent_first(built):
    file = built.layout.root / "data/demo/east.counts.tsv"
    own = built.sql("from assignments where study = 'inner'").set_index("patient")["subtype"]
    for files in (file, {"mrna": file}):
        calls = built.classify("inner@1", files, like="east").set_index("patient")
        assert calls["subtype"].dropna().to_dict() == own.dropna().to_dict()
    others = who(
        built, "assignments", "small", f"cohort = 'east' and subtype not in {in_node(built)}"
    )
    assert set(calls.loc[list(others), "reason"]) == {"outside_node"}
    assert calls.loc[list(others), "confidence"].isna().all()


def test_it_is_redone_when_the_node_changes_and_only_then(lake):
    edit(lake, "studies/small.yaml", covariates=["age"], title="Another")
    made = build(lake)
    assert "studies/small/survival" in made
    assert not [key for key in made if key.startswith("studies/inner/")]
    before = who(lake, "labels", "inner")
    edit(lake, "studies/small.yaml", where=f"patient <> '{min(before)}'")
    assert "studies/inner/labels" in build(lake, "inner")
    assert who(lake, "labels", "inner") == before - {min(before)}


def test_an_outcome_behind_the_parent_is_behind_it_too(lake):
    edit(lake, "studies/small.yaml", where="pfi_days >= 0")
    build(lake)
    evidence = lake.sql("from survival_tests where study = 'inner' and cohort = 'discovery'")
    assert set(evidence["evidence"]) == {"apparent", "cross_validated"}


def test_its_bundle_replays_with_the_parent(lake):
    assert lake.verify(lake.export_bundle("inner@1").file).breaks == []
    replay = lake.replay(lake.export_bundle("inner@1", with_data=True).file)
    verdicts = {found.asset: found.verdict for found in replay.artefacts}
    assert verdicts["studies/small/labels"] == verdicts["studies/inner/labels"] == "identical"
    assert replay.is_reproduced
    steps = lake.explain("inner", patient=min(who(lake, "labels", "inner"))).steps
    assert "studies/small/labels" in {step.asset for step in steps}


def test_withdrawal_and_erasure_reach_it(lake):
    patient = min(who(lake, "labels", "inner") - {PLANTED})
    assert set(lake.withdraw("north", patient, REASON).studies) == {"small", "inner"}
    assert lake.erase("north", PLANTED, REASON).releases == ["inner@1"]
    assert not holders(*written(lake))
    build(lake)
    assert patient not in who(lake, "labels", "inner")
    assert not holders(*written(lake))
    assert lake.verify().breaks == []


def test_a_study_within_that_one_asks_both_models(lake):
    write(lake, "studies/innermost.yaml", INNER | {"within": "inner/A"})
    build(lake, "innermost")
    assert who(lake, "labels", "innermost") == who(lake, "labels", "inner", "subtype = 'A'")
    file = lake.layout.root / "data/demo/east.counts.tsv"
    inner, innermost = (
        lake.classify(release, file) for release in ("inner@1", lake.release("innermost").file)
    )
    is_in = inner["subtype"] == "A"
    assert innermost["subtype"][is_in].notna().mean() > 0.5
    assert set(innermost["reason"][~is_in & inner["reason"].isin([None, "outside_node"])]) == {
        "outside_node"
    }


def test_an_unknown_node_lists_the_nodes(lake):
    edit(lake, "studies/inner.yaml", within="small/Z")
    letters = ", ".join(sorted(lake.sql("from subtypes where study = 'small'")["subtype"]))
    with pytest.raises(RunError, match=f'no node "Z".*: {letters}'):
        build(lake)


@pytest.mark.parametrize(
    ("study", "settings", "message"),
    [
        ("inner", {"within": "smal/A"}, 'no study "smal"'),
        ("inner", {"within": "small"}, "STUDY/NODE"),
        ("inner", {"within": "inner/A"}, "circle: inner in inner"),
        ("small", {"within": "inner/A"}, "circle: inner in small in inner"),
        ("small", {"validation": []}, "Add the cohort to that study's `validation`"),
        ("inner", {"discovery": ["west"]}, "Add the cohort to that study's `discovery`"),
        ("small", {"k": 1}, "studies/small.yaml"),
        ("inner", {"within": None, "release": "inner@1"}, "holds only for patients of small/"),
    ],
)
def test_what_cannot_be_done_is_refused(lake, study, settings, message):
    edit(lake, f"studies/{study}.yaml", **settings)
    assert message in build_graph(lake.layout, Ledger(lake.layout)).problems["studies/inner"]
