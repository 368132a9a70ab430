import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest.conditions import evaluate

TABLE = pd.DataFrame(
    {
        "age": [70, 50, np.nan],
        "stage": pd.array(["IV", "I", None], "string"),
        "name": ["Secret", "b", "c"],
        "empty": np.nan,
    },
    index=[5, 3, 9],
)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("AGE >= 65", [True, False, pd.NA]),
        ("stage <> 'iv'", [False, True, pd.NA]),
        ("stage in ('i') or age is null", [False, True, True]),
        ("empty = 'x'", [pd.NA] * 3),
        ("stage like 'i%'", [True, True, pd.NA]),
        ("true", [True] * 3),
    ],
)
def test_three_valued_logic(condition, expected):
    result = evaluate(condition, TABLE, "where")
    pd.testing.assert_series_equal(result, pd.Series(expected, TABLE.index, "boolean"))


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("agee > 1", 'Did you mean "age"'),
        ("name = 1", "different kinds"),
        ("name = Secret", "single quotes"),
        ("age >", "not one valid"),
        ("true; select 1", "not one valid"),
        ("stage <> 'Stage IV'", "holds I, II, III and IV"),
    ],
)
def test_faults_quote_no_value(condition, message):
    with pytest.raises(InputError, match=message) as refusal:
        evaluate(condition, TABLE, "where")
    assert "Secret" not in str(refusal.value)


def test_a_condition_cannot_read_a_file(tmp_path):
    (tmp_path / "ages.csv").write_text("a\n70\n")
    with pytest.raises(InputError, match="cannot read files"):
        evaluate(f"age in (select a from read_csv('{tmp_path}/ages.csv'))", TABLE, "where")
