"""A trial's estimates against R's, which arms_reference.R wrote for its own simulated patients."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.validity.arms import CASES
from subtype_assets.methods.quality_of_life import mean_changes
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.survival.adjustment import marker_by_arm, with_missing_indicators
from subtype_assets.methods.survival.benefit import counted_interaction, response_interaction
from subtype_assets.methods.survival.incidence import incidence_curves
from subtype_assets.methods.survival.kaplan_meier import survival_curves, survival_summary
from subtype_assets.methods.survival.landmarks import landmark_rates
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.reported import fit_reported
from subtype_assets.methods.survival.restricted import restricted_interaction
from subtype_assets.methods.survival.treatment import (
    effects_by_period,
    interaction_test,
    overall_effects,
    treatment_effects,
)
from subtype_assets_tests.error_rates import assert_rare

TRIAL = pd.read_csv(Path(__file__).with_name("arms_simulated.csv"))
R = pd.read_csv(Path(__file__).with_name("arms_reference.csv")).groupby("name")["value"].agg(list)
ARMS, SUBTYPES = TRIAL["arm"].to_numpy(), TRIAL["subtype"].to_numpy()
AGE, RATIO = with_missing_indicators(TRIAL[["age"]]), ["hr", "lower", "upper"]

both_kinds = pytest.mark.parametrize("kind", ["plain", "delayed"])


def agrees(found, name):
    assert_allclose(np.ravel(found), R[name], rtol=1e-5)


def outcome_of(kind):
    entry = TRIAL["entry"] * (kind == "delayed")
    return Outcome(TRIAL["time"], TRIAL["status"] == 1, TRIAL["site"], entry)


@both_kinds
def test_medians_rates_and_restricted_means_match_survfit(kind):
    outcome = outcome_of(kind).unstratified()
    agrees(survival_summary(outcome, ARMS)[["median", "lower", "upper"]], f"{kind} medians")
    curves = survival_curves(outcome, ARMS).rename(columns={"survival": "estimate"})
    rates = landmark_rates(curves, [12, 500], "control")
    agrees(rates[["estimate", "lower", "upper"]], f"{kind} rates")
    agrees(rates.filter(like="difference").dropna(), f"{kind} difference")
    agrees(restricted_interaction(outcome, ARMS, SUBTYPES, 18)[0], f"{kind} restricted")


@both_kinds
@pytest.mark.parametrize("fit", [fit_reported, fit_newton])
def test_ratios_and_interactions_match_coxph(kind, fit):
    outcome = outcome_of(kind)
    agrees(overall_effects(outcome, ARMS, "control", fit=fit)[RATIO], f"{kind} overall")
    agrees(overall_effects(outcome, ARMS, "control", AGE, fit)[RATIO], f"{kind} adjusted")
    adjusted = treatment_effects(outcome, ARMS, SUBTYPES, "control", None, AGE, fit)
    agrees(adjusted.within_subtypes[RATIO], f"{kind} adjusted within")
    strata, slopes = marker_by_arm(TRIAL["marker"], ARMS)
    statistics = [
        interaction_test(outcome, ARMS, SUBTYPES, fit=fit)[0],
        adjusted.tests["statistic"][0],
        interaction_test(outcome.stratified_by(strata), ARMS, SUBTYPES, None, slopes, fit)[0],
    ]
    agrees(statistics, f"{kind} interactions")


@both_kinds
def test_piecewise_ratios_match_survsplit(kind):
    periods = effects_by_period(outcome_of(kind), ARMS, "control", [4, 12, 500])
    agrees(periods[RATIO], f"{kind} periods")


def test_incidence_response_and_change_match_cuminc_glm_and_lm():
    outcome = Outcome(TRIAL["time"], TRIAL["status"] == 1, competing=TRIAL["status"] == 2)
    rates = landmark_rates(incidence_curves(outcome, ARMS), [12], "control", start=0)
    agrees(rates["estimate"], "incidence")
    given = TRIAL["responded"].to_numpy(bool), ARMS, SUBTYPES, np.zeros(300), TRIAL["site"]
    for plain in (response_interaction, counted_interaction):
        agrees([plain(*given)[0], response_interaction(*given, AGE)[0]], "response")
    agrees(mean_changes(TRIAL, "control")[1][3:], "change")


def test_a_subtype_that_is_the_marker_has_nothing_beyond_it():
    strata, slopes = marker_by_arm(TRIAL["subtype"], ARMS)
    outcome = outcome_of("plain").stratified_by(strata)
    _, df, p_value = interaction_test(outcome, ARMS, SUBTYPES, None, slopes)
    assert df == 0 and np.isnan(p_value)


@pytest.mark.parametrize("name", CASES)
def test_a_false_rejection_is_rare(name):
    assert_rare(lambda run: CASES[name](generator(run, name)) < 0.05)
