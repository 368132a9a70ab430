"""The validity suite's false claims, the slow ones in fewer runs."""

import pytest

from benchmarks.validity import endpoints
from benchmarks.validity.claims import CASES, false_claims

SLOW = ("No gap", "Over two", "missing", "ITT")


@pytest.mark.parametrize("name", CASES)
def test_a_false_claim_is_rare(name):
    """At a true rate of 5%, either bound is passed 99 times in 100."""
    runs, most = (15, 3) if any(part in name for part in SLOW) else (200, 19)
    assert false_claims(name, runs) <= most


@pytest.mark.parametrize("name", endpoints.NULLS)
def test_each_kind_of_endpoint_keeps_its_level(name):
    is_slow = any(part in name for part in ("Response", "Cox", "Landmark"))
    runs, most = (5, 1) if "missing" in name else (15, 3) if is_slow else (200, 19)
    assert endpoints.rejections(name, runs) <= most
