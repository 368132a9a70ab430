"""Whether two cohorts' ids mean the same people, by their values."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets.audit.people.recognition import CohortValues, ViewValues, are_same_people
from subtype_assets.ingest.features import describe_names


def cohort(values, clinical=None, prefix="G"):
    ids = pd.Series([str(n) for n in range(len(values))])
    names = describe_names([f"{prefix}{n}" for n in range(values.shape[1])]).assign(scale="log2")
    table = None if clinical is None else clinical.assign(patient=ids)
    return CohortValues([ViewValues(ids, values.astype(np.float32), names)], table)


def people(seed, n=30):
    """Numbered alike by subtype, with some features at an array's floor."""
    random = np.random.default_rng(seed)
    values = np.random.default_rng(0).normal(8, 1, (3, 200))[np.arange(n) % 3]
    values += random.normal(size=values.shape)
    values[:, :20] = np.linspace(3.3, 4.7, 20)
    traits = {"sex": random.choice(["F", "M"], n), "age": random.uniform(40, 80, n)}
    return values, pd.DataFrame(traits)


@pytest.mark.parametrize("seed", range(1, 6))
def test_measured_again_or_other_people(seed):
    values, noise = people(seed)[0], np.random.default_rng(9).normal(0, 0.7, (30, 200))
    assert are_same_people(cohort(values), cohort((values * 1.3).round(1))) is True
    assert are_same_people(cohort(values), cohort(values + noise)) is True
    assert are_same_people(cohort(values), cohort(people(seed + 10)[0])) is False


def test_what_values_cannot_tell():
    (values, traits), (others, other_traits) = people(1, 100), people(2, 100)
    assert are_same_people(cohort(values[:5]), cohort(others[:5])) is None
    assert are_same_people(cohort(values), cohort(others, prefix="cg")) is None
    assert are_same_people(cohort(values, traits), cohort(others, traits)) is None
    assert are_same_people(cohort(values, traits), cohort(others, other_traits, "cg")) is False
