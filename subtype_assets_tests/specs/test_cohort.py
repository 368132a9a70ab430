import json

import pytest

from subtype_assets.errors import InputError
from subtype_assets.specs.base import validate
from subtype_assets.specs.cohort import CohortSpec

OS = {"time": "days", "event": "dead", "unit": "days"}
BASELINE = {"path": "c.csv", "scale": "mixed", "columns": ["age"]}
COHORT = {
    "views": {
        "mrna": {"path": "${DATA}/m.csv", "scale": "counts", "genes": "g.csv"},
        "base": BASELINE,
    },
    "clinical": "c.csv",
    "samples": "s.csv",
    "endpoints": {"os": OS},
    "mutations": "calls.maf",
}


def spec(**changes):
    return validate(CohortSpec, COHORT | changes, "cohort")


@pytest.mark.parametrize(
    ("changes", "affected"),
    [
        ({"endpoints": {"os": OS | {"unit": "months"}}}, {"endpoints", "clinical", "base", "mrna"}),
        ({"rename": {"years": "age"}}, {"base", "clinical", "samples", "endpoints", "mutations"}),
        ({"mutations": "others.maf"}, {"mutations"}),
        ({"batch": "x", "refresh": "0 3 * * 1"}, set()),
    ],
)
def test_an_edit_changes_only_the_parts_that_it_affects(changes, affected):
    before, after = spec().parts(), spec(**changes).parts()
    assert {
        name for name in before if json.dumps(before[name]) != json.dumps(after[name])
    } == affected


def test_paths_stay_as_written():
    assert spec().parts()["mrna"].paths == ("${DATA}/m.csv", "g.csv")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"views": {}}, '"views" is required'),
        ({"views": {"Clinical": BASELINE}}, "is taken"),
        ({"views": {"../up": BASELINE}}, "pattern"),
        ({"views": {"base": BASELINE | {"columns": []}}}, "needs `columns`"),
        ({"views": {"base": BASELINE | {"columns": ["DAYS"]}}}, "endpoint or treatment column"),
        ({"group": {"age": {"column": "days", "at": 365}}}, "endpoint or treatment column"),
        ({"treatment": {"arm": "age", "control": "x"}}, "endpoint or treatment column"),
        ({"endpoints": {"os": OS | {"censored": "CNSR"}}}, "one of `event` and `censored`"),
        ({"clinical": []}, "Add `clinical`"),
        ({"clinical": {"path": "c.csv", "row": "x"}}, 'Did you mean "rows"'),
        ({"refresh": "weekly"}, "five cron fields"),
        ({"refresh": "at 3 on each mon"}, "five cron fields"),
    ],
)
def test_mistakes(changes, message):
    with pytest.raises(InputError, match=message):
        spec(**changes)
