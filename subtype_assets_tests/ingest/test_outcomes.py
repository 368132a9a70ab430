"""Responses, competing events, entry, landmarks and cut-offs, as files and `add` give them."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest import cohort as ingest
from subtype_assets_tests.ingest.test_meaning import (
    DAYS,
    IDS,
    MATRIX,
    added,
    asked,
    coded,
    files,
    written,
)

THREE = np.arange(24) % 3
DATED = {
    "start": ["2020-01-01", "2020-01-01", "2020-06-01", "2021-03-01"],
    "seen": ["2020-01-01", "2020-03-01", "2020-06-11", "2021-03-01"],
    "end": ["2020-01-31", "2020-12-31", "2021-02-01", "2021-04-01"],
    "status": [1, 2, 1, 1],
    "days": [30, 365, 245, 31],
}


def times(folder, **keys):
    columns = {name: np.resize(values, 24) for name, values in DATED.items()}
    endpoint = {"event": "status", "competing": [2]} | keys
    rows = written(folder, files(**columns), endpoints={"e": endpoint}).endpoints()
    return rows[rows["patient"] < "P04"].iloc[:, 2:].to_numpy(float).tolist()


def responses(cohort):
    return ingest.read_binary_endpoints(cohort.spec, cohort.locate)["is_responder"]


def test_a_cut_off_censors_later_events_and_keeps_those_on_the_day(tmp_path):
    expected = [[30, 1, 0, 0], [365, 0, 1, 0], [213, 0, 0, 0]]
    assert times(tmp_path, start="start", end="end", cutoff="2020-12-31") == expected
    assert times(tmp_path, start="start", time="days", unit="days", cutoff="2020-12-31") == expected


def test_a_landmark_restarts_the_clock_for_entry_too(tmp_path):
    found = times(tmp_path, start="start", end="end", entry="seen", landmark=30)
    assert found == [[335, 0, 1, 30], [215, 1, 0, 0], [1, 1, 0, 0]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"time": "days", "unit": "days", "cutoff": "2020-12-31"}, "needs `start`"),
        ({"time": "days", "unit": "days", "landmark": 400}, "no follow-up left"),
        ({"start": "start", "end": "seen", "entry": "end"}, "ends before its `entry`"),
        ({"time": "days", "unit": "days", "event_value": [2]}, "is also an event"),
        ({"time": "days", "unit": "days", "competing": []}, "under `competing`"),
        ({"response": "status", "responders": [1]}, "not for a `response`"),
    ],
)
def test_what_cannot_be_meant_is_refused(tmp_path, keys, message):
    with pytest.raises((InputError, ValueError), match=message):
        times(tmp_path, **keys)


@pytest.mark.parametrize(
    "values", [(0, 1, 2), ("Alive", "Died of disease", "Died of other causes")]
)
def test_a_third_status_is_asked_about_and_may_compete(tmp_path, values):
    given = files(dss_days=DAYS, dss_event=np.array(values)[THREE])
    assert asked(tmp_path, given) == "event"
    assert asked(tmp_path, given, event=values[1]) == "censored"
    for options in ({}, {"event": values[1]}):
        cohort, said = added(tmp_path, given, competing=values[2], **options)
        rows = cohort.endpoints()
        assert (rows["is_event"] + 2.0 * rows["is_competing"].astype(int)).tolist() == [*THREE]
        assert "8 competing events" in said
    with pytest.raises(InputError, match="--competing fits no endpoint"):
        added(tmp_path, given, event=values[1], censored=values[2], competing="typo")


def test_a_column_of_entry_is_pointed_out_and_never_assumed(tmp_path):
    given = files(os_days=DAYS, os_event=coded(1, 0), entry_days=100 * THREE)
    cohort, said = added(tmp_path, given)
    assert '--entry "os=entry_days"' in said and not cohort.endpoints()["entry_days"].any()
    cohort, said = added(tmp_path, given, entry="entry_days")
    assert cohort.endpoints()["entry_days"].tolist() == [*100 * THREE] and "16 enter late" in said


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("BCOR", ("PR", "NE", "PD")),
        ("Best Overall Response", ("Complete Response", "Stable Disease", "Progressive Disease")),
        ("binaryResponse", ("CR/PR", "SD/PD", "SD/PD")),
        ("responder", (1, 0, 0)),
        ("pathologic_response", ("pCR", "RD", "RD")),
        ("response", ("Responder", "Non-responder", "Non-responder")),
    ],
)
def test_a_response_column_becomes_a_secondary_endpoint(tmp_path, column, values):
    genes = MATRIX.replace("gene7,", "BCOR,")
    given = files(genes, **{column: np.array(values)[THREE]}, os_days=DAYS, os_event=coded(1, 0))
    cohort, said = added(tmp_path, given)
    assert list(cohort.spec.endpoints) == ["os", "response"]
    assert responses(cohort).tolist() == list(THREE == 0) and "8 responders in 24" in said
    assert list(added(tmp_path, given, endpoint="response=none")[0].spec.endpoints) == ["os"]


@pytest.mark.parametrize(
    ("column", "values"), [("response", (1, 2, 3)), ("non_responder", (1, 0, 0))]
)
def test_an_unclear_response_is_not_guessed(tmp_path, column, values):
    given = files(**{column: np.array(values)[THREE]})
    cohort, said = added(tmp_path, given)
    assert not cohort.spec.endpoints and "may be a response" in said
    assert asked(tmp_path, given, endpoint=f"orr={column}") == "responder"
    cohort, _ = added(tmp_path, given, endpoint=f"orr={column}", responder=1)
    assert responses(cohort).tolist() == list(THREE == 0)


def test_adrs_gives_a_response_and_no_features(tmp_path):
    best = pd.DataFrame({"USUBJID": IDS, "PARAMCD": "BOR", "AVAL": THREE})
    best["AVALC"] = np.array(["PR", "SD", "PD"])[THREE]
    visits = best.assign(PARAMCD="OVR")
    given = files(os_days=DAYS, os_event=coded(1, 0))
    cohort, _ = added(
        tmp_path, given | {"adrs.csv": pd.concat([best, visits, visits]).to_csv(index=False)}
    )
    assert list(cohort.spec.endpoints) == ["os", "bor"]
    assert responses(cohort).tolist() == list(THREE == 0)


def test_a_blank_response_is_left_out_or_counted_and_a_new_value_refused(tmp_path):
    given = files(age=DAYS)
    given["r.csv"] = pd.DataFrame({"id": ["P00", "P01", "P02"], "bor": ["cr", "PD", None]}).to_csv(
        index=False
    )
    own = {"path": "r.csv", "response": "bor", "responders": ["CR", "PR"]}
    assert responses(written(tmp_path, given, endpoints={"orr": own})).tolist() == [True, False]
    counted = written(tmp_path, given, endpoints={"orr": own | {"blank": "non_responder"}})
    assert responses(counted).tolist() == [True, *[False] * 23]
    with pytest.raises(InputError, match="1 values that are under neither"):
        responses(written(tmp_path, given, endpoints={"orr": own | {"non_responders": ["SD"]}}))
