"""The validity suite's false claims, the slow ones in fewer runs."""

import pytest

from benchmarks.validity.claims import CASES, false_claims

SLOW = ("No gap", "Over two", "missing", "ITT")


@pytest.mark.parametrize("name", CASES)
def test_a_false_claim_is_rare(name):
    """At a true rate of 5%, either bound is passed 99 times in 100."""
    runs, most = (15, 3) if any(part in name for part in SLOW) else (200, 19)
    assert false_claims(name, runs) <= most
