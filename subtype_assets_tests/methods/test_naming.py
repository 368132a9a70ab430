import pytest

from subtype_assets.methods.naming import carry_names


def names_after(flows, used="AB"):
    """`flows` gives the patients who go from each subtype (None: new ones) to each cluster."""
    moves = [flow for flow, patients in flows.items() for _ in range(patients)]
    previous = {patient: was for patient, (was, _) in enumerate(moves) if was}
    return carry_names({patient: now for patient, (_, now) in enumerate(moves)}, previous, used)


@pytest.mark.parametrize(
    ("flows", "expected"),
    [
        pytest.param({("A", "2"): 30, ("B", "1"): 40, ("A", "1"): 5}, "BA", id="sizes swap"),
        pytest.param({("A", "1"): 9, ("B", "2"): 9, (None, "2"): 90}, "AB", id="many come"),
        pytest.param({("A", "1"): 30, ("A", "2"): 20, ("B", "3"): 20}, "CDB", id="split"),
        pytest.param({("A", "1"): 30, ("B", "1"): 20}, "C", id="merge"),
        pytest.param({("A", "1"): 40, ("A", "2"): 1, (None, "2"): 30}, "AC", id="new subtype"),
        pytest.param({("A", "1"): 40, ("B", "1"): 1}, "A", id="remnant"),
        pytest.param({(s, c): 10 for s in "AB" for c in "12"}, "CD", id="no match"),
    ],
)
def test_a_name_stays_only_with_a_subtype_that_stays(flows, expected):
    assert "".join(names_after(flows).values()) == expected


def test_a_retired_letter_is_not_given_again():
    assert names_after({("A", "1"): 9, (None, "2"): 9}, used="ABC") == {"1": "A", "2": "D"}
