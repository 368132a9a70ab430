"""Preparation neither makes subtypes nor loses them."""

import numpy as np
import pytest

from benchmarks.validity.artefacts import (
    BATCH,
    CASES,
    finds_subtypes,
    idle_guide,
    two_groups,
    zeros,
)
from subtype_assets.methods.prepare.harmonise import Harmonisation, correct_batch
from subtype_assets.methods.prepare.zeros import filled_features
from subtype_assets.methods.selection.verdict import lies_within

MORE = {
    "An idle guide, with three factors": (lambda rng: idle_guide(rng, 3), False),
    "Scattered zeros in some patients": (lambda rng: zeros(rng, True), False),
    "Two subtypes, 80:20 in two batches": (lambda rng: two_groups(rng, 80), True),
    "Two batches and no subtypes": (lambda rng: two_groups(rng, 100), False),
}


@pytest.mark.parametrize("name", CASES | MORE)
def test_both_presets_are_right(name):
    simulate, has_subtypes = (CASES | MORE)[name]
    assert finds_subtypes(simulate, 0) == (has_subtypes,) * 2


def test_a_real_effect_of_an_unbalanced_guide_is_still_protected():
    rng, guide = np.random.default_rng(0), (np.arange(200) % 100 < 90 - 80 * BATCH) * 1
    effect = 3.0 * (np.arange(2000) < 50)
    values = rng.normal(size=(200, 2000)) + np.outer(guide, effect)
    values += rng.normal(0, 0.5, (2, 2000))[BATCH]
    corrected = correct_batch(values, BATCH.astype(str), guide, True, True, 0)[0][:, :50]
    assert corrected[guide == 1].mean() - corrected[guide == 0].mean() == pytest.approx(3, abs=0.15)


def test_the_tail_of_a_shifted_batch_is_no_gap_within_it():
    places = np.random.default_rng(0).normal(size=200) + 2.5 * BATCH
    assert not lies_within(places, places > 1.25, BATCH)


@pytest.mark.parametrize("scale", ["log2", "tpm", "counts"])
def test_filled_zeros_are_missing_for_a_patient_alone_and_measured_ones_are_not(scale):
    rng = np.random.default_rng(0)
    counts = rng.poisson(2 ** (np.linspace(11, -2, 300) + rng.normal(0, 0.5, (80, 300)))) * 1.0
    values = np.log2(counts + 1) if scale == "log2" else counts
    assert not len(filled_features(values, scale))
    values[:12, :40] = 0
    learned, normalised = Harmonisation.normalise(values, np.full(80, scale), None)
    assert np.isnan(normalised[:12, :40]).all()
    assert not np.isnan(normalised[:, 250:]).any()
    assert np.isnan(learned.transform(values[:1], scale, "")[0, :40]).all()
    assert np.isfinite(Harmonisation.normalise(values, np.full(80, scale), None, True)[1]).all()
