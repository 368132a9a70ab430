"""A removal holds for the person: under other names, in later files, and in what is handed out."""

import re
import shutil

import pandas as pd
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.steps import tables
from subtype_assets.steps.transfer.assignments import RECURRENCE
from subtype_assets_tests.audit.scenes import PLANTED, REASON, holders, written
from subtype_assets_tests.lakes import build, build_one, edit, subtype, write
from subtype_assets_tests.stateful.world import STYLES, Cohort, World, mark


def two_cohorts(root, style=STYLES[0]):
    world, lake = World(style), Lake(root)
    world.studies.clear()
    world.write(root)
    return world, lake


def patients(lake, cohort):
    return set(lake.sql(f"select patient from clinical where cohort = '{cohort}'").patient)


def traces(lake, person):
    return holders(*written(lake), pattern=re.compile(mark(person).encode()))


def test_numbered_cohorts_of_other_people_raise_no_question(tmp_path):
    _, lake = two_cohorts(tmp_path, STYLES[-1])
    build(lake)
    assert lake.erase("found", "3", REASON).deleted_sources == []
    build(lake)
    assert "3" in patients(lake, "later") - patients(lake, "found") and not traces(lake, 2)


def test_a_copy_under_another_id_goes_too_and_stays_out_when_its_values_change(tmp_path):
    world, lake = two_cohorts(tmp_path)
    later = world.cohorts["later"].people
    later["COPY-1"] = 4
    world.write(tmp_path)
    path = tmp_path / "data/later.values.tsv"
    pd.read_csv(path, sep="\t", index_col=0).round(1).to_csv(path, sep="\t")
    build(lake)
    assert lake.erase("found", world.id_of(4, "found"), REASON).copies == ["later"]
    later["COPY-2"] = later.pop("COPY-1")
    for edition in (0, 1):
        world.editions["values"] = edition
        world.write(tmp_path)
        build(lake)
        assert len(patients(lake, "later")) == 24 and not traces(lake, 4)


@pytest.mark.parametrize("is_same", [True, False])
def test_an_id_with_nothing_to_compare_is_asked_about_once(tmp_path, is_same):
    world, lake = two_cohorts(tmp_path)
    build(lake)
    first, second = (world.id_of(person, "found") for person in (4, 5))
    lake.erase("found", first, REASON)
    world.cohorts["third"] = Cohort("third", {first: 85, second: 86, "OTHER-1": 87})
    world.write(tmp_path)
    with pytest.raises(Exception, match="subtype link found third") as caught:
        build(lake)
    assert first not in str(caught.value) and not traces(lake, 85)
    answer = "--same-people" if is_same else "--different-people"
    assert subtype(lake, "link", "found", "third", answer).returncode == 0
    build(lake)
    lake.erase("found", second, REASON)
    assert len(patients(lake, "third")) == (1 if is_same else 3)
    lake.link("third", "found", same_people=True)
    assert patients(lake, "third") == {"OTHER-1"} and not traces(lake, 85)


def test_a_later_file_of_labels_is_kept_without_them(lake):
    labels = lake.sql("select patient, subtype from labels")
    lake.erase("north", PLANTED, REASON)
    write(lake, "data/mine.tsv", labels)
    edit(lake, "studies/small.yaml", learners={"mine": {"labels": "../data/mine.tsv"}})
    made = build_one(lake, "studies/small/base_partitions/mine")
    assert not holders(*written(lake)) and all(made.summary["redacted_sources"].values())


def test_erasure_finds_bundles_anywhere_and_spares_the_users_files(lake):
    root = lake.layout.root
    bundle = lake.export_bundle("small@1", root / "for the auditor.zip", with_data=True).file
    shutil.unpack_archive(bundle, root / "unpacked")
    own = [write(lake, f"exports/{name}", PLANTED) for name in ("small/notes.txt", "list.csv")]
    other = write(lake, "exports/small/tables/mine.csv", "no id")
    done = lake.erase("north", PLANTED, REASON)
    assert not bundle.exists() and not holders(root / "unpacked")
    assert all(path.exists() for path in [*own, other]) and {*map(str, own)} <= {*done.own_files}


def test_a_withdrawal_shows_at_once_and_in_the_study_of_an_old_release(lake, monkeypatch):
    monkeypatch.setattr("subtype_assets.report.export.figures_in", lambda blocks: [])
    lake.withdraw("north", PLANTED, REASON)
    assert PLANTED not in set(lake.sql("from labels").patient)
    (elsewhere := lake.layout.root / "x").mkdir(0o755)
    assert not holders(lake.export("small"), lake.export("small", elsewhere, "small@1"))
    readable = [p.name for p in elsewhere.rglob("*.*") if p.stat().st_mode & 0o077]
    assert set(readable) <= {"contents.txt", "captions.txt"}
    write(lake, "studies/later.yaml", {"release": "small@1", "validation": ["east"]})
    training = build_one(lake, "studies/later/released/harmonised/mrna")(tables.HARMONISED_VALUES)
    assert len(training.values) == 78 and PLANTED not in set(training.rows["patient"])
    calls = build_one(lake, "studies/later/assignments/east")
    assert calls.artefact.inputs["harmonised/mrna"] == (
        build_one(lake, "studies/later/released/harmonised/mrna").artefact.content
    )
    assert calls(RECURRENCE)["patients"].sum() > 40


def test_a_link_names_two_cohorts(lake):
    with pytest.raises(InputError, match='Did you mean "east"'):
        lake.link("north", "eas", same_people=True)
