"""Holding an order of risk against discovery's."""

import pandas as pd
import pytest

from subtype_assets.methods.transfer.order import is_reversed


def risks(best_first):
    return pd.Series({group: at for at, group in enumerate(best_first)}, dtype=float)


@pytest.mark.parametrize(
    ("here", "discovery", "expected"),
    [
        ("AC", "ABCD", False),
        ("BACD", "ABCD", False),
        ("CA", "ABCD", True),
        ("BDAC", "ABCD", True),
        ("AB", "", None),
        ("ABC", "AB", None),
        (["high", "low"], "", True),
        (["low", "high"], ["high", "low"], False),
    ],
)
def test_an_order_is_kept_reversed_or_unknown(here, discovery, expected):
    assert is_reversed(risks(here), risks(discovery)) is expected
