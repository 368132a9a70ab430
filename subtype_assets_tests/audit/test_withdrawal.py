"""A withdrawn patient is in no later result, and earlier ones stay."""

import re

import pytest

from subtype_assets import InputError
from subtype_assets.audit.people.identity import Identity
from subtype_assets.audit.people.person import Person
from subtype_assets.store.layout import Layout
from subtype_assets_tests.audit.scenes import PLANTED, REASON, copy_of, holders, rename
from subtype_assets_tests.lakes import add_cohort, build, build_one, edit, subtype, write


@pytest.fixture(scope="module")
def withdrawn(released, tmp_path_factory):
    """The planted patient leaves discovery, which is pinned; and east-00003 leaves validation."""
    lake = copy_of(released, tmp_path_factory.mktemp("withdrawn"))
    done = subtype(lake, "withdraw", "north", PLANTED.replace("-", "."), "--reason", REASON)
    assert "Out of date until `subtype run`: small." in done.stdout
    lake.withdraw("east", "east-00003", REASON)
    assert "studies/small/patients" in [entry.asset for entry in lake.status().stale]
    rename(lake, "north", "north-00011", "north-00911")
    edit(lake, "studies/small.yaml", discovery=["north@1"], validation=["ea*"])
    build(lake)
    lake.release("small", "two patients withdrew")
    return lake


def called(lake, at=None):
    return set(
        lake.sql("select patient from labels union select patient from assignments", at).patient
    )


def test_they_leave_discovery_validation_and_pinned_versions(withdrawn):
    assert called(withdrawn, "small@1") - called(withdrawn) == {PLANTED, "east-00003"}
    reasons = withdrawn.sql("from exclusions where reason = 'the patient has withdrawn'")
    assert set(reasons["patient"]) == {PLANTED, "east-00003"}
    assert not holders(withdrawn.layout.ledger) and not withdrawn.verify().breaks


def test_the_history_of_the_call_shows_it(withdrawn):
    [story] = withdrawn.explain("small", PLANTED).patients
    assert story.is_withdrawn
    assert [call.how for call in story.history] == [
        "clustered",
        "left out: the patient has withdrawn",
    ]


def test_a_bundle_replays_the_pin_and_the_withdrawals_without_the_key(withdrawn, tmp_path):
    bundle = withdrawn.export_bundle("small@2", tmp_path / "b.zip", with_data=True).file
    key = (withdrawn.layout.store / "key").read_bytes()
    assert not holders(bundle, withdrawn.layout.ledger, pattern=re.compile(key))
    assert {artefact.verdict for artefact in withdrawn.replay(bundle).artefacts} == {"identical"}


def test_it_follows_the_id_space_even_if_declared_later(lake):
    lake.withdraw("north", "north-00003", REASON)
    add_cohort(lake, "west", 20)
    rename(lake, "west", "west-", "north-")
    write(lake, "studies/other.yaml", {"discovery": ["west"]})

    def patients():
        return build_one(lake, "studies/other/patients").summary["discovery"]

    assert patients() == 20
    edit(lake, "cohorts/west.yaml", id_space="north")
    assert patients() == 19
    for cohort in ("north", "west"):
        edit(lake, f"cohorts/{cohort}.yaml", id_space="consortium")
    build(lake, "north")
    assert patients() == 19


def test_a_lost_key_stops_the_run_and_is_not_replaced(lake):
    lake.withdraw("north", PLANTED, REASON)
    (lake.layout.store / "key").unlink()
    with pytest.raises(Exception, match="store/key is missing"):
        build_one(lake, "studies/small/patients")
    with pytest.raises(InputError, match="store/key is missing"):
        lake.withdraw("north", "north-00001", REASON)


@pytest.mark.parametrize("patient", ["P017", "17"])
def test_a_reason_may_not_name_a_short_id(tmp_path, patient):
    identity = Identity("north", "north", {"north": Person(frozenset([patient]))}, ["north"])
    layout = Layout(tmp_path)
    with pytest.raises(InputError, match="names the patient"):
        identity.record(layout, f"Patient {patient} asked.")
    assert identity.record(layout, "form W-17 of 2024-03-17, request 170")["patient"]


@pytest.mark.parametrize("verb", ["withdraw", "erase"])
@pytest.mark.parametrize(
    ("cohort", "patient", "reason", "message"),
    [
        ("north", PLANTED, " ", "--reason"),
        ("north", PLANTED, f"{PLANTED} asked", "names the patient"),
        ("north", "east-00001", REASON, "has that patient"),
        ("nort", PLANTED, REASON, 'Did you mean "north"'),
    ],
)
def test_mistakes_change_nothing(lake, verb, cohort, patient, reason, message):
    before = lake.verify()
    with pytest.raises(InputError, match=message) as caught:
        getattr(lake, verb)(cohort, patient, reason)
    assert patient not in str(caught.value) and lake.verify() == before
