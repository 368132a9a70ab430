"""What the sensor marks and asks for, tick by tick."""

from collections import Counter

import pytest

from subtype_assets.runtime import debounce
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.lakes import add_cohort, edit, write
from subtype_assets_tests.orchestration.deployment import Deployment, failures
from subtype_assets_tests.orchestration.edits import change_clinical, contents, deliver, follow_up


@pytest.fixture
def team(lake, monkeypatch):
    monkeypatch.setattr(debounce, "SETTLE_SECONDS", 0)
    team = Deployment(lake)
    assert team.tick() is None
    return team


def stale(lake):
    return {entry.asset for entry in lake.status().stale}


def test_a_change_is_marked_at_once_and_asked_for_when_it_has_settled(lake, team, monkeypatch):
    follow_up(lake)
    with monkeypatch.context() as patience:
        patience.setattr(debounce, "SETTLE_SECONDS", 3600)
        assert team.tick() is None
    assert team.marked() == stale(lake) != set()
    with lake.layout.lock():
        assert team.tick() is None
    request = team.tick()
    assert stale(lake) <= {key.to_user_string() for key in request.asset_selection}
    assert team.tick() is None
    assert team.refresh(request).success
    assert team.tick() is None
    assert team.marked() == stale(lake) == set()


def test_an_edit_that_is_undone_gives_downstream_assets_no_event(lake, team, monkeypatch):
    monkeypatch.setattr(debounce, "SETTLE_SECONDS", 3600)
    for k in (2, "many", 4):
        edit(lake, "studies/small.yaml", k=k)
        team.tick()
        assert bool(team.marked()) == (k != 4)
    assert team.events("studies/small/tables/labels") == 1


def test_faults_are_tried_once_and_stop_nothing_else(lake, team):
    write(lake, "studies/broken.yaml", "discovery: [north")
    add_cohort(lake, "trial_a", 40)
    change_clinical(lake, "trial_a", pfi_event=7)
    edit(lake, "studies/small.yaml", validation=["trial_*"])
    team.load()
    assert len(failures(team.refresh(team.tick()))) == 2
    team.load()
    assert team.refresh(team.tick()).success
    assert "Validation in trial_a" in lake.sql("from skipped")["analysis"].tolist()
    assert team.tick() is None
    change_clinical(lake, "trial_a", pfi_event=1)
    assert team.refresh(team.tick()).success  # on definitions that lack the cohort's validation
    assert stale(lake) == set()


@pytest.mark.parametrize("lost", ["features", "patients"])
def test_a_sudden_loss_waits_until_a_person_accepts_it(lake, team, lost):
    path, old = lake.layout.root / "data/demo/north.counts.tsv", contents(lake)
    if lost == "features":
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:121]))
    else:
        deliver(lake, range(60))
    [message] = failures(team.refresh(team.tick()))
    assert f"{lost} fell from" in message and lake.status().problems[0] in message
    assert contents(lake) == old and team.tick() is None
    if lost == "features":
        assert "mrna: features fell from 300 to 120" in lake.run("north").accepted[0]
    else:
        assert team.materialise("cohorts/north/version").success
    assert not lake.status().problems and team.tick()


def test_a_damaged_table_is_named_until_it_is_repaired(lake):
    table = "studies/small/tables/hazard_ratios"
    [stored] = Ledger(lake.layout).head("studies/small").tables["hazard_ratios"]
    (path := lake.layout.objects / f"{stored.hash}.parquet").unlink()
    path.write_bytes(b"damaged")
    team = Deployment(lake)
    team.tick()
    assert "subtype repair" in team.last(table).metadata["problem"].value
    assert not lake.repair().problems
    team.tick()
    assert "preview" in team.last(table).metadata and not team.marked()


def test_a_removed_file_retires_its_study(lake, team):
    (lake.layout.studies / "small.yaml").unlink()
    assert team.refresh(team.tick()).success
    assert lake.sql("from labels").empty
    assert "small" not in (lake.layout.reports / "index.html").read_text().split("<main")[1]
    assert team.tick() is None
    assert not team.instance.get_asset_keys(["studies"])


def test_showing_a_lake_does_not_read_its_ledger_anew_for_each_asset(lake, monkeypatch):
    team, reads, read = Deployment(lake), Counter(), Ledger.read
    monkeypatch.setattr(Ledger, "read", lambda self, at: reads.update([at]) or read(self, at))
    team.tick()
    assert 0 < max(reads.values()) < 10
