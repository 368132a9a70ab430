import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.methods.prepare.questionnaire import (
    C30_SCALES,
    item_number,
    ready_scores,
    score,
)

ITEMS = [f"q{number}" for number in range(1, 44)]
SHORT_NAMES = [name.removesuffix("2") for name in C30_SCALES]


def test_matches_proscorer(oracles):
    answers = pd.read_csv(oracles / "inputs/qlq_c30/items.csv", index_col=0)
    expected = pd.read_csv(oracles / "qlq_c30/scores.csv")
    scores = score(answers.to_numpy(float), answers.columns)
    np.testing.assert_allclose(scores.values, expected[SHORT_NAMES], atol=1e-8)
    np.testing.assert_allclose(scores.summary, expected.QLQTOTAL, atol=1e-8)


def test_matches_qolr(data):
    answers = pd.read_csv(data / "trials/qlq_c30_qolr_longitudinal.csv")
    expected = pd.read_csv(data / "trials/qlq_c30_qolr_longitudinal_scores.csv")
    scores = score(answers.to_numpy(float), answers.columns)
    np.testing.assert_allclose(scores.values, expected[SHORT_NAMES], atol=1e-4)
    assert scores.ignored == ["Id", "Arm", "time", "date", "death"]


def test_missing_answers():
    answers = np.full((3, 43), 2.0)
    answers[0, 42], answers[1, [0, 1, 34]], answers[2, :3] = np.nan, np.nan, np.nan
    scores = score(answers, ITEMS)
    table = pd.DataFrame(scores.values, columns=scores.scales)[["QL2", "PF2", "LCDY"]]
    expected = [[1, 4, 2], [1, 4, np.nan], [1, np.nan, 2]]
    np.testing.assert_allclose(table, np.array(expected) * 100 / 6)
    np.testing.assert_allclose(scores.summary, [200 / 3, 200 / 3, np.nan])
    complete = score(answers, ITEMS, complete_cases=True).values
    assert np.isnan(complete).mean(axis=1).tolist() == [0, 1, 1]


def test_item_names():
    names = ["q1", "Q01", "QLQ-C30 item 7", "QLQC3012", "30", "LC13_2", "lc13", "LC13_Q35"]
    assert [item_number(name) for name in names] == [1, 1, 7, 12, 30, 32, 43, 35]
    assert {item_number(name) for name in ["visit1", "q44", "q0", "PF2", "lc20"]} == {None}


@pytest.mark.parametrize(
    ("answers", "items", "message"),
    [
        ([[5]], ["q1"], "1 to 4"),
        ([[1.5]], ["q29"], "1 to 7"),
        ([[1, 1]], ["q1", "Q01"], "both item 1"),
        ([[1]], ["age"], "No column"),
        ([[1, 2, 1, 2, 1, 4]] * 50, ITEMS[:6], "before version 3"),
    ],
)
def test_what_cannot_be_scored_is_refused(answers, items, message):
    with pytest.raises(InputError, match=message):
        score(np.array(answers, dtype=float), items)


def test_ready_scores_take_the_manuals_names_and_must_be_percentages():
    scores = score(np.random.default_rng(0).integers(1, 5, (9, 30)).astype(float), ITEMS[:30])
    given = np.column_stack([scores.values, np.arange(9)])
    ready = ready_scores(given, [*map(str.lower, SHORT_NAMES), "visit"])
    assert (ready.scales, ready.ignored) == (scores.scales, ["visit"])
    np.testing.assert_allclose(ready.summary, scores.summary)
    with pytest.raises(InputError, match="0 to 100"):
        ready_scores(scores.values / 25, SHORT_NAMES)
    with pytest.raises(InputError, match="both QL2"):
        ready_scores(given[:, :2], ["QL", "QL2"])
