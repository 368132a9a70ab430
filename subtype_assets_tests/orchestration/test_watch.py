"""What the sensor asks for, tick by tick."""

import pytest

from subtype_assets.orchestration import settling
from subtype_assets.orchestration.refresh import Request, refresh
from subtype_assets.orchestration.watch import Memory, Watch
from subtype_assets_tests.lakes import add_cohort, edit, write
from subtype_assets_tests.orchestration.edits import change_clinical, follow_up


class Sensor:
    def __init__(self, lake):
        self.layout, self.memory = lake.layout, Memory()

    def tick(self, loaded_at=0):
        scopes, self.memory = Watch(self.layout).due(self.memory, loaded_at)
        return scopes

    def run(self, scopes):
        return refresh(self.layout, Request(scopes), lambda step: None)


@pytest.fixture
def sensor(lake, monkeypatch):
    monkeypatch.setattr(settling, "SETTLE_SECONDS", 0)
    return Sensor(lake)


def test_a_change_is_asked_for_once_it_has_settled_and_the_lock_is_free(lake, sensor, monkeypatch):
    assert sensor.tick() == []
    follow_up(lake)
    with monkeypatch.context() as patience:
        patience.setattr(settling, "SETTLE_SECONDS", 3600)
        assert sensor.tick() == []
        assert Watch(lake.layout).unsettled == {"cohorts/north", "studies/small"}
    with lake.layout.lock():
        assert sensor.tick() == []
    assert sensor.tick() == ["cohorts/north", "studies/small"]
    assert sensor.tick() == []
    assert sensor.tick(loaded_at=1) == ["cohorts/north", "studies/small"]


def test_faults_are_tried_once_and_stop_nothing_else(lake, sensor):
    write(lake, "studies/broken.yaml", "discovery: [north")
    add_cohort(lake, "trial_a", 40)
    change_clinical(lake, "trial_a", pfi_event=7)
    edit(lake, "studies/small.yaml", validation=["trial_*"])
    due = sensor.tick()
    assert due == ["cohorts/trial_a", "studies/broken", "studies/small"]
    done = sensor.run(due)
    assert (len(done.problems), done.studies) == (2, ["small"])
    assert sensor.tick() == sensor.tick(loaded_at=1) == []
    change_clinical(lake, "trial_a", pfi_event=1)
    assert sensor.tick() == ["cohorts/trial_a", "studies/small"]


def test_a_removed_file_retires_its_study(lake, sensor):
    (lake.layout.studies / "small.yaml").unlink()
    assert sensor.run(sensor.tick()).retired == ["studies/small"]
    assert lake.sql("from labels").empty
    assert "small" not in (lake.layout.reports / "index.html").read_text().split("<main")[1]
    assert sensor.tick() == []
