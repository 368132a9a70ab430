"""The validity suite's false claims. A rate of 17% fails each test over 99 times in 100."""

import pytest

from benchmarks.validity.claims import CASES
from benchmarks.validity.endpoints import NULLS
from subtype_assets.methods.seeds import generator
from subtype_assets_tests.error_rates import assert_rare


def is_costly(name):
    return any(part in name for part in ("No gap", "Over two", "missing", "ITT", "Cox"))


@pytest.mark.parametrize("name", CASES)
def test_a_false_claim_is_rare(name):
    assert_rare(lambda run: CASES[name](generator(run, name)), is_costly(name))


@pytest.mark.parametrize("name", NULLS)
def test_each_kind_of_endpoint_keeps_its_level(name):
    assert_rare(lambda run: NULLS[name](generator(run, name)) < 0.05, is_costly(name))
