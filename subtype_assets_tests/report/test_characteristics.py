"""Table 1, against counts made by hand."""

import numpy as np
import pandas as pd

from subtype_assets.methods.profiles.characteristics import characteristics
from subtype_assets.report.characteristics import table_one

GROUPS = ["A"] * 6 + ["B"] * 5 + [None]


def cells(variables, groups=GROUPS, **options):
    rows = characteristics(pd.DataFrame(variables), groups)
    return table_one("", rows, "group", ["B", "A", "C"], **options).frame


def test_levels_are_shares_of_the_known_and_numbers_are_quartiles():
    variables = {
        "sex": ["F", "F", "F", "F", "M", None, *["M"] * 5, "F"],
        "age": np.arange(12.0) + 50,
        "ecog": [0, 1, 2, 0, 0, 0, 1, 1, 1, 1, 1, 2],
    }
    table = cells(variables, p_values={"sex": 0.04})
    assert list(table) == ["Variable", "Level", "All (n = 11)", "B (n = 5)", "A (n = 6)", "p"]
    assert table.to_numpy().tolist() == [
        ["sex", "F", "4 (40%)", "0 (0%)", "4 (80%)", "0.04"],
        ["sex", "M", "6 (60%)", "5 (100%)", "1 (20%)", ""],
        ["sex", "(not known)", "1", "0", "1", ""],
        [
            "age",
            "Median (quartiles)",
            "55 (52.5 to 57.5)",
            "58 (57 to 59)",
            "52.5 (51.2 to 53.8)",
            "–",
        ],
        ["ecog", "0", "4 (36%)", "0 (0%)", "4 (67%)", "–"],
        ["ecog", "1", "6 (55%)", "5 (100%)", "1 (17%)", ""],
        ["ecog", "2", "1 (9%)", "0 (0%)", "1 (17%)", ""],
    ]


def test_the_total_does_not_give_away_a_small_group():
    table = cells({"hiv": ["no"] * 6 + ["yes"]}, ["A"] * 6 + ["B"])
    assert table.to_numpy().tolist() == [
        ["hiv", "no", "6 (100%)", "–", "6 (100%)"],
        ["hiv", "(not known)", "1", "1", "0"],
    ]


def test_a_rare_level_is_not_rounded_to_nothing():
    table = cells({"treated": ["yes"] + ["no"] * 299}, ["A"] * 300)
    assert table["A (n = 300)"].tolist() == ["299 (>99%)", "1 (<1%)"]


def test_names_and_dates_are_not_described():
    variables = {"name": list("abcdefghijkl"), "born": pd.to_datetime(["1950-01-01"] * 12)}
    assert characteristics(pd.DataFrame(variables), GROUPS).empty
