"""Explanations agree with the source files and with SQL."""

import hashlib
import json

import pytest

from subtype_assets import InputError
from subtype_assets_tests.audit.scenes import PLANTED
from subtype_assets_tests.lakes import subtype


def test_a_call_leads_to_its_votes_and_source_cells(released):
    [story] = released.explain("small@1", PLANTED).patients
    label = released.sql(f"from labels where patient = '{PLANTED}'").iloc[0]
    assert (story.call.subtype, story.call.confidence) == (label.subtype, label.confidence)
    assert [vote["learner"] for vote in story.votes] == ["hierarchical", "kmeans"]
    assert sum(vote["subtype"] == label.subtype for vote in story.votes) / 2 == label.agreement
    assert {place["side"] for place in story.positions} == {"row", "column"}
    for place in story.positions:
        content = (released.layout.cohorts / place["file"]).read_bytes()
        rows = [line.split("\t") for line in content.decode().splitlines()]
        at = place["position"] - 1
        assert (rows[at][0] if place["side"] == "row" else rows[0][at]) == place["id"]
        assert hashlib.sha256(content).hexdigest() == place["checksum"]


def test_those_left_out_or_assigned_are_explained(released):
    [left_out] = released.explain("small", "north-00009").patients
    assert left_out.call.how == "left out: does not meet `where`" and not left_out.votes
    found = released.explain("small", "east-00003")
    call = released.sql("from assignments where patient = 'east-00003'").iloc[0]
    assert (found.patients[0].role, found.patients[0].call.subtype) == ("validation", call.subtype)
    assert "studies/small/model" in [step.asset for step in found.steps]


def test_a_hazard_ratio_leads_to_the_outcomes_and_labels_do_not(released):
    def assets(name):
        return [step.asset for step in released.explain("small", asset=name).steps]

    assert "cohorts/north/endpoints" in assets("hazard_ratios")
    assert "cohorts/north/endpoints" not in assets("studies/small/labels")
    seen = set()
    for step in released.explain("small").steps:
        assert step.inputs.keys() <= seen
        seen.add(step.asset)


def test_mistakes_are_told_without_the_id(released):
    with pytest.raises(InputError, match='Did you mean "labels"'):
        released.explain("small", asset="lables")
    with pytest.raises(InputError) as caught:
        released.explain("small", "nobody-1")
    assert "nobody" not in str(caught.value)


def test_the_command_prints_text_or_json(released):
    text = subtype(released, "audit", "explain", "small", "--patient", PLANTED).stdout
    assert "is row 8 of ../data/demo/north.clinical.tsv" in text and "kmeans: " in text
    done = subtype(released, "audit", "explain", "small", "--asset", "labels", "--json")
    assert json.loads(done.stdout)["steps"][-1]["params"]["seed"] == 1
