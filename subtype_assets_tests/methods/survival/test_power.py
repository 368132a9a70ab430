"""Sample sizes, against Schoenfeld's formula and the real tests' power in simulated trials."""

import numpy as np
import pytest
from scipy import optimize, stats

from subtype_assets.methods.survival.logrank import logrank
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.power import interaction_patients, logrank_patients, shrunk
from subtype_assets.methods.survival.treatment import treatment_effects

HALVES, THIRDS = np.array([0.5, 0.5]), np.array([0.5, 0.35, 0.15])
Z_SQUARED = (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2


def follow(rng, ratios, event_share):
    """Exponential times, censored uniformly, at the hazard that gives this share of events."""

    def excess(scale):
        return np.mean(1 + np.expm1(-scale * ratios) / (scale * ratios)) - event_share

    times = rng.exponential(1 / (optimize.brentq(excess, 1e-3, 1e3) * ratios))
    ends = rng.uniform(size=len(ratios))
    return Outcome(np.minimum(times, ends), times <= ends)


@pytest.mark.parametrize("share", [0.5, 0.2])
def test_a_small_effect_needs_schoenfelds_events(share):
    shares, ratios = np.array([share, 1 - share]), np.array([1, 1.05])
    events = Z_SQUARED / (shares.prod() * np.log(1.05) ** 2)
    assert 0.6 * logrank_patients(shares, ratios, 0.6, 0.8, 0.05) == pytest.approx(events, rel=0.02)
    crossed = interaction_patients(shares, np.ones(2), ratios, 0.5, 0.6, 0.8, 0.05)
    assert 0.6 * crossed == pytest.approx(4 * events, rel=0.02)


@pytest.mark.parametrize(
    ("shares", "ratios", "event_share"), [(HALVES, [1, 2], 0.3), (THIRDS, [1, 0.7, 1.6], 0.8)]
)
def test_the_log_rank_test_has_the_power_asked_for(shares, ratios, event_share):
    rng, ratios = np.random.default_rng(1), np.array(ratios, float)
    size = round(logrank_patients(shares, ratios, event_share, 0.8, 0.05))
    cohorts = rng.choice(len(shares), (500, size), p=shares)
    p_values = [logrank(follow(rng, ratios[g], event_share), g).p_value for g in cohorts]
    assert np.mean(np.less(p_values, 0.05)) == pytest.approx(0.8, abs=0.055)


def test_the_interaction_test_has_the_power_asked_for():
    rng, ratios, effects = np.random.default_rng(2), np.array([1, 0.7, 2]), np.array([0.4, 1, 1])
    size, shown = round(interaction_patients(THIRDS, ratios, effects, 2 / 3, 0.7, 0.8, 0.05)), []
    for groups in rng.choice(3, (120, size), p=THIRDS):
        is_treated = rng.uniform(size=size) < 2 / 3
        outcome = follow(rng, ratios[groups] * effects[groups] ** is_treated, 0.7)
        arms = np.where(is_treated, "drug", "control")
        shown.append(treatment_effects(outcome, arms, groups, "control").interaction_p < 0.05)
    assert np.mean(shown) == pytest.approx(0.8, abs=0.1)


def test_shrunk_ratios_overstate_no_effect():
    estimates = np.random.default_rng(3).normal(0.4, 0.2, 5000)
    drawn = [shrunk(np.exp([0, e]), HALVES, (e / 0.2) ** 2, 1) for e in estimates]
    assert np.mean(estimates**2) > 1.2 * 0.4**2
    assert np.mean(np.diff(np.log(drawn)) ** 2) == pytest.approx(0.4**2, rel=0.06)
