"""Damage to a lake gives an error and never an answer, and `repair` undoes it."""

import os
import random
import resource
import shutil
import stat
from hashlib import sha256
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.audit import rebuilding
from subtype_assets.audit.verification import verify
from subtype_assets.steps.profiles import clinical
from subtype_assets.store.code import code_of
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets_tests.audit.scenes import PLANTED, REASON, holders, rename, written
from subtype_assets_tests.lakes import build, edit, small_lake, subtype


def table_file(lake, scope, name):
    return Objects(lake.layout).path(Ledger(lake.layout).head(scope).tables[name][0].hash)


def flip(path, at):
    content = bytearray(path.read_bytes())
    content[at // 8 % len(content)] ^= 1 << at % 8
    path.write_bytes(content)


def kept(lake):
    folders = (lake.layout.objects, lake.layout.sources, lake.layout.releases)
    paths = [p for f in folders for p in f.iterdir()] + [lake.layout.reports / "small.html"]
    return {path: path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    ("name", "view"), [("endpoints", "endpoints"), ("cohort_values", "cohort_matrices")]
)
def test_no_flipped_bit_gives_an_answer(lake, name, view):
    path, chance = table_file(lake, "cohorts/north", name), random.Random(0)
    whole = path.read_bytes()
    for at in chance.sample(range(8 * len(whole)), 75):
        flip(path, at)
        with pytest.raises(InputError, match="subtype repair"):
            lake.sql(f"from {view}")
        with pytest.raises(InputError, match="subtype repair"):
            Objects(lake.layout).frame(path.stem)
        path.write_bytes(whole)
    path.unlink()
    assert len(lake.sql("from labels")) == 79


@pytest.mark.parametrize("entry", ["*.commit.studies*", "*.build.*", "*.withdrawal.*"])
@pytest.mark.parametrize("harm", [os.unlink, lambda path: flip(path, 999)])
def test_nothing_is_written_or_deleted_on_a_broken_ledger(lake, entry, harm):
    """The withdrawal is the last entry, whose loss the chain alone cannot show."""
    lake.withdraw("north", PLANTED, REASON)
    harm(min(lake.layout.ledger.glob(entry)))
    before = kept(lake), sorted(lake.layout.ledger.iterdir())
    for verb in (
        lake.clean,
        lake.repair,
        lambda: build(lake),
        lambda: lake.withdraw("north", "north-00001", REASON),
        lambda: lake.erase("north", "north-00001", REASON),
    ):
        with pytest.raises((InputError, AssertionError), match="Ledger entry"):
            verb()
    assert (kept(lake), sorted(lake.layout.ledger.iterdir())) == before
    assert "Ledger entry" in lake.verify().breaks[0]


def test_every_table_of_every_run_comes_back_from_the_sources(lake):
    rename(lake, "north", "north-00011", "north-00911")
    edit(lake, "studies/small.yaml", k=3)
    build(lake)
    before = kept(lake)
    for number, path in enumerate(before):
        if path.parent != lake.layout.sources:
            flip(path, 99 * number) if number % 2 else path.unlink()
    done = lake.repair()
    assert (done.lost, done.republished, done.problems) == ({}, [], [])
    assert kept(lake) == before and not lake.status().stale
    assert "Nothing is missing" in subtype(lake, "repair").stdout


def test_kept_sources_come_back_only_from_files_that_have_not_changed(lake):
    before = kept(lake)
    for path in lake.layout.sources.iterdir():
        flip(path, 5)
    assert "subtype repair" in lake.verify().breaks[0]
    assert not lake.repair().lost and kept(lake) == before
    shutil.rmtree(lake.layout.sources)
    (lake.layout.root / "data/sets.gmt").write_text("x\tx\t" + "\t".join("ABC"))
    edit(lake, "studies/small.yaml", gene_sets=[], permutations=None)
    done = lake.repair()
    assert list(done.lost.values()) == ["a kept source: your own file has changed or gone"]
    assert done.republished == ["studies/small"] and lake.verify().lost == list(done.lost)
    with pytest.raises(InputError, match="some of its files were lost"):
        lake.replay("small@1")


def test_a_table_that_comes_out_different_is_not_put_in_its_place(lake, monkeypatch):
    letters, original = lake.sql("from labels"), clinical.profile
    for made in Ledger(lake.layout).head("studies/small").own.values():
        if table := made.tables.get("clinical_tests"):
            Objects(lake.layout).path(table.hash).unlink()

    def changed(*arguments):
        tables = original(*arguments)
        tables[clinical.CLINICAL_TESTS]["z"] += 1
        return tables

    monkeypatch.setattr(clinical, "profile", changed)
    done = lake.repair()
    assert any("comes out different" in why for why in done.lost.values())
    assert (done.republished, done.problems) == (["studies/small"], [])
    with pytest.raises(InputError, match="could not rebuild"):
        lake.sql("from clinical_tests", "small@1")
    assert len(lake.sql("from clinical_tests")) and not lake.status().stale
    pd.testing.assert_frame_equal(lake.sql("from labels"), letters)
    monkeypatch.undo()
    assert not lake.repair().lost and len(lake.sql("from clinical_tests", "small@1"))


def test_a_repair_goes_on_past_a_step_whose_module_is_gone(lake, monkeypatch):
    table_file(lake, "studies/small", "clinical_tests").unlink()
    gone = "subtype_assets.steps.gone:build"
    monkeypatch.setattr(rebuilding, "code_of", lambda _: code_of(gone))
    monkeypatch.setattr(rebuilding, "call_step", lambda *_: resolve_name(gone))
    done = lake.repair()
    assert done.republished == ["studies/small"] and not done.problems


def test_a_repair_brings_no_erased_patient_back(lake):
    lake.erase("north", PLANTED, REASON)
    build(lake)
    labels = lake.sql("from labels")
    shutil.rmtree(lake.layout.objects), shutil.rmtree(lake.layout.sources)
    done = lake.repair()
    assert not done.problems and not holders(*written(lake))
    assert any("a patient has been erased since" in why for why in done.lost.values())
    pd.testing.assert_frame_equal(lake.sql("from labels"), labels)
    lake.erase("north", "north-00002", REASON)
    assert "north-00002" not in set(lake.sql("from labels").patient) and not lake.verify().breaks


def test_an_erasure_waits_for_a_repair_and_covers_what_that_gave_up(lake):
    own = lake.layout.root / "data/demo/north.clinical.tsv"
    original = own.read_bytes()
    (lake.layout.sources / sha256(original).hexdigest()).unlink()
    flip(table_file(lake, "studies/small", "hazard_ratios"), 99)
    with pytest.raises(InputError, match="subtype repair"):
        lake.erase("north", PLANTED, REASON)
    own.write_bytes(original + b"\n")
    assert len(lake.repair().lost) == 1
    lake.erase("north", PLANTED, REASON)
    own.write_bytes(original)
    assert not lake.repair().problems and not holders(*written(lake))


def test_a_release_file_is_never_overwritten(lake):
    first = (lake.layout.releases / "small@1.json").read_bytes()
    shutil.rmtree(lake.layout.store)
    edit(lake, "studies/small.yaml", k=2, validation=[], gene_sets=[], permutations=None)
    build(lake)
    assert lake.release("small").name == lake.release("small").name == "small@2"
    assert (lake.layout.releases / "small@1.json").read_bytes() == first


def test_a_kill_at_any_write_of_a_run_raises_no_alarm(lake, monkeypatch):
    """What is on disk just before each rename or deletion is what a kill would leave."""
    lake.erase("east", "east-00003", REASON)
    rename(lake, "east", "east-00011", "east-00911")
    found = []

    def watched(real):
        def call(path, *others, **options):
            if others or not path.name.endswith(".partial"):
                found.append(verify(lake.layout).breaks)
            return real(path, *others, **options)

        return call

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, watched(getattr(Path, name)))
    build(lake)
    assert len(found) > 50 and not any(found)


def test_verify_misses_the_key(lake):
    lake.withdraw("north", PLANTED, REASON)
    (lake.layout.store / "key").unlink()
    assert "store/key is missing" in lake.verify().breaks[0]


def test_clean_needs_no_space(lake):
    stray = shutil.copy(table_file(lake, "cohorts/north", "samples"), lake.layout.objects / "x")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        freed = lake.clean()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert freed[0] == 1 and not stray.exists() and not lake.verify().breaks


def test_a_removed_study_takes_its_report_along(lake):
    (lake.layout.studies / "small.yaml").unlink()
    lake.run()
    assert not (lake.layout.reports / "small.html").exists() and not lake.verify().breaks


def test_exported_patients_are_closed_to_others(lake, tmp_path):
    tmp_path.chmod(0o755)
    usual = os.umask(0o022)
    try:
        lake.layout.exports.mkdir(0o755)
        within = lake.export_bundle("small@1").file
        outside = lake.export_bundle("small@1", tmp_path / "all.zip", with_data=True).file
    finally:
        os.umask(usual)
    assert [stat.S_IMODE(p.stat().st_mode) for p in (within.parent, outside)] == [0o700, 0o600]


def test_a_store_is_closed_to_others_until_it_is_opened_to_a_group(tmp_path):
    def modes(*paths):
        return {stat.S_IMODE(path.stat().st_mode) for path in paths}

    (tmp_path / "lake").mkdir(0o755)
    lake, usual = small_lake(tmp_path / "lake"), os.umask(0o022)
    try:
        build(lake, "north")
        lake.withdraw("north", "north-00001", REASON)
        store = lake.layout.store
        assert modes(store, lake.layout.sources) == {0o700}
        assert modes(store / "key", *lake.layout.sources.iterdir()) == {0o600}
        for folder in (store, lake.layout.ledger):
            folder.chmod(0o2770)
        lake.withdraw("north", "north-00002", REASON)
        assert modes(max(lake.layout.ledger.iterdir())) == {0o660}
        store.chmod(0o755)
        assert "Other users can read" in Lake(lake.layout.root).verify().notes[0]
    finally:
        os.umask(usual)
