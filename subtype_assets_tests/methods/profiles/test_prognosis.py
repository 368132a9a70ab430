import numpy as np
import pytest

from subtype_assets.methods.profiles.prognosis import group_concordance
from subtype_assets.methods.survival.concordance import harrell_c
from subtype_assets.methods.survival.outcome import Outcome


def test_random_groups_score_one_half_where_ordering_them_in_sample_scores_more():
    random, honest, apparent = np.random.default_rng(0), [], []
    for seed in range(100):
        outcome, labels = Outcome(random.exponential(size=90), np.ones(90)), np.arange(90) % 6
        honest.append(group_concordance(outcome, labels, seed))
        means = np.bincount(labels, outcome.time)
        apparent.append(harrell_c(outcome, -means[labels]).estimate)
    assert np.mean([found.estimate for found in honest]) == pytest.approx(0.5, abs=0.02)
    assert np.mean([found.lower < 0.5 < found.upper for found in honest]) > 0.9
    assert np.mean(apparent) > 0.55
