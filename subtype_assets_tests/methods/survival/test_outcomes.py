"""Delayed entry, competing events and responses, against outcomes_reference.R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

from subtype_assets.errors import InputError
from subtype_assets.methods.signatures.lasso import lasso_path, penalty_grid
from subtype_assets.methods.signatures.pairs import screen_pairs
from subtype_assets.methods.survival.concordance import harrell_c
from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.gray import gray_test
from subtype_assets.methods.survival.incidence import Incidence
from subtype_assets.methods.survival.kaplan_meier import Curve, plain_curves, survival_summary
from subtype_assets.methods.survival.likelihood import Likelihood
from subtype_assets.methods.survival.logistic import fit_logistic
from subtype_assets.methods.survival.logrank import logrank, permutation_logrank, permutation_trend
from subtype_assets.methods.survival.newton import fit_newton, standardise
from subtype_assets.methods.survival.outcome import Outcome, split_by_group
from subtype_assets.methods.survival.reported import fit_reported
from subtype_assets.methods.survival.response import (
    response_contrasts,
    response_rates,
    response_test,
)
from subtype_assets.methods.survival.risk_sets import RiskSets
from subtype_assets.methods.survival.roc import time_dependent_auc
from subtype_assets.methods.survival.screen import univariate_cox
from subtype_assets.methods.survival.standardised import standardised_curves

HERE = Path(__file__).parent
D = pd.read_csv(HERE / "outcomes_simulated.csv")
R = {
    name: np.array(values.replace("NA", "nan").split(), dtype=float)
    for name, values in pd.read_csv(HERE / "outcomes_reference.csv").to_numpy()
}
AT = np.array([3.0, 10, 20, 30])
LATE = Outcome(D["time"], D["status"] == 1, D["site"], D["entry"])
COMPETING = Outcome(D["time"], D["status"] == 1, D["site"], competing=D["status"] == 2)
BOTH = Outcome(D["time"], D["status"] == 1, D["site"], D["entry"], D["status"] == 2)
RESPONDED = D["responded"].to_numpy() == 1


def agree(ours, name):
    assert_allclose(np.ravel(ours), R[name], rtol=1e-6)


def figures(test):
    return test.statistic, test.p_value, test.df


def test_curves_with_delayed_entry_match_survfit():
    curves = plain_curves(LATE, D["group"]).values()
    values = [
        [
            np.append(1, own)[curve.time.searchsorted(AT, "right")]
            for own in (curve.survival, *curve.limits()[1:])
        ]
        for curve in curves
    ]
    agree(np.swapaxes(values, 0, 1), "entry_survival")
    agree(survival_summary(LATE, D["group"])[["median", "lower"]].T, "entry_median")
    agree(LATE.at_risk(AT), "entry_at_risk")
    assert sum(curve.censored.sum() for curve in curves) == (D["status"] != 1).sum()


def test_logrank_with_delayed_entry_matches_the_exact_score_test():
    agree(logrank(LATE, D["group"]).statistic, "entry_logrank")


@pytest.mark.parametrize("fitter", [fit_reported, fit_newton])
@pytest.mark.parametrize(("name", "outcome"), [("entry", LATE), ("cause", COMPETING)])
def test_models_match_coxph(name, outcome, fitter):
    model = fit_cox(outcome, D[["group", "age"]], {"group": "A"}, fitter=fitter)
    agree(model.hazard_ratios[["log_hr", "se"]].T, f"{name}_cox")
    agree(model.term_tests["statistic"], f"{name}_terms")


@pytest.mark.parametrize(("name", "outcome"), [("entry", LATE), ("cause", COMPETING)])
def test_concordance_and_screen_match_r(name, outcome):
    found = harrell_c(outcome, D["age"].to_numpy(float))
    agree([found.estimate, found.se], f"{name}_concordance")
    row = univariate_cox(D[["age"]].to_numpy(float), outcome).iloc[0]
    agree([row["log_hr"], row["se"], chi2.isf(row["score_p"], 1)], f"{name}_screen")


def test_proportional_hazards_with_delayed_entry_match_cox_zph():
    model = fit_cox(BOTH.unstratified(), D[["group", "age"]], fitter=fit_newton)
    agree(model.proportional_hazards["statistic"], "entry_zph")


def test_cumulative_incidence_matches_cuminc_and_survfit():
    curves = [Incidence.of(part) for part in split_by_group(COMPETING, D["group"]).values()]
    agree([curve.at(AT)[0] for curve in curves], "incidence_cmprsk")
    errors = [curve.se[curve.time.searchsorted(AT[1:], "right") - 1] for curve in curves]
    limits = np.swapaxes([curve.at(AT[1:])[1:] for curve in curves], 0, 1)
    agree([errors, *limits], "incidence_limits")
    late = [Incidence.of(part).at(AT)[0] for part in split_by_group(BOTH, D["group"]).values()]
    agree(late, "incidence_entry")
    assert np.isnan(Incidence.of(Outcome([1, 2], [1, 0])).at(3.0)[0])


def test_gray_matches_cuminc():
    agree(figures(gray_test(COMPETING.unstratified(), D["group"])), "gray")
    agree(figures(gray_test(COMPETING, D["group"])), "gray_stratified")
    coarse = Outcome(**vars(COMPETING) | {"time": np.ceil(COMPETING.time / 10)})
    agree(figures(gray_test(coarse, D["group"])), "gray_coarse")
    pair = D["group"].where(D["group"] != "B")
    agree(figures(gray_test(COMPETING.unstratified(), pair)), "gray_pair")


def test_response_matches_r():
    rates = response_rates(RESPONDED, D["group"])
    agree(rates[["lower", "upper"]].T, "rates")
    test = response_test(RESPONDED, D["group"], D["site"])
    agree([test.statistic, test.df, test.p_value], "cmh")
    row = response_contrasts(RESPONDED, D["group"], "A", D["site"]).iloc[0]
    agree(row[["odds_ratio", "lower", "upper", "p_value"]].astype(float), "odds_ratio")
    # Newcombe's limits follow from each group's Wilson limits.
    (a, b), (low_b, high_b, low_a, high_a) = rates["rate"][:2], R["wilson"]
    row = response_contrasts(RESPONDED, D["group"], "A").iloc[0]
    assert row["difference"] == pytest.approx(b - a)
    assert row["difference_lower"] == pytest.approx(b - a - np.hypot(b - low_b, high_a - a))
    assert row["difference_upper"] == pytest.approx(b - a + np.hypot(high_b - b, a - low_a))


def test_a_stratified_difference_has_the_wald_limits_when_strata_are_alike():
    responded = np.tile(np.r_[np.arange(40) < 10, np.arange(60) < 30], 2)
    groups = np.tile(np.repeat(["A", "B"], [40, 60]), 2)
    row = response_contrasts(responded, groups, "A", np.repeat([0, 1], 100)).iloc[0]
    margin = 1.959964 * np.sqrt(0.25 * 0.75 / 80 + 0.25 / 120)
    limits = row[["difference", "difference_lower", "difference_upper"]].astype(float)
    assert_allclose(limits, [0.25, 0.25 - margin, 0.25 + margin], rtol=1e-6)


def test_logistic_models_match_glm():
    model = fit_logistic(RESPONDED, D[["group", "age"]], D["site"], {"group": "A"})
    agree(model.odds_ratios[["log_or", "se"]].T, "logistic")
    agree(model.term_tests["statistic"], "logistic_terms")
    model = fit_logistic(RESPONDED, D[["group", "age"]], D["site"], None, [("group", "age")])
    agree(model.term_tests["statistic"].iloc[-1], "logistic_interaction")


def test_a_group_without_responders_has_no_odds_ratio_and_spoils_no_other():
    responded, others = RESPONDED & (D["group"] != "C").to_numpy(), (D["group"] != "C").to_numpy()
    table = D[["group", "age"]]
    whole = fit_logistic(responded, table, D["site"], {"group": "A"})
    part = fit_logistic(responded[others], table[others], D["site"][others], {"group": "A"})
    assert whole.odds_ratios["odds_ratio"].isna().tolist() == [False, True, False]
    assert_allclose(whole.odds_ratios["se"][[0, 2]], part.odds_ratios["se"], rtol=1e-6)
    assert whole.term_tests["df"].tolist() == [2, 1]
    row = response_contrasts(responded, D["group"], "A").iloc[1]
    assert np.isnan(row["odds_ratio"]) and row["difference_upper"] < 0
    nobody = fit_logistic(np.zeros(len(D), bool), table)
    assert nobody.odds_ratios["odds_ratio"].isna().all()
    assert nobody.term_tests["p_value"].isna().all()


def test_lifelines_and_the_kernel_agree_on_small_awkward_cohorts():
    rng = np.random.default_rng(1)
    for turn in range(24):
        n = int(rng.integers(6, 30))
        entry = rng.integers(0, 5, n) * (turn % 2)
        time = entry + rng.integers(entry > 0, 8)
        outcome = Outcome(time, rng.random(n) < 0.5, rng.integers(0, 1 + turn % 3, n), entry)
        x = np.c_[rng.random(n) < 0.15, rng.normal(size=n) * 1e4, np.ones(n)]
        ours, theirs = fit_newton(x, outcome), fit_reported(x, outcome)
        assert_allclose(theirs.contrasts(np.eye(3)), ours.contrasts(np.eye(3)), rtol=1e-5)
        assert theirs.log_likelihood == pytest.approx(ours.log_likelihood)


def test_cutting_follow_up_into_episodes_changes_no_estimate():
    rng = np.random.default_rng(2)
    plain, x = COMPETING.cause_specific(), rng.normal(size=(len(D), 4))
    is_cut = plain.time > 7
    rows = np.r_[np.arange(len(D)), np.flatnonzero(is_cut)]
    episodes = Outcome(
        np.r_[np.minimum(plain.time, 7), plain.time[is_cut]],
        np.r_[plain.event & ~is_cut, plain.event[is_cut]],
        plain.strata[rows],
        np.r_[np.zeros(len(D)), np.full(is_cut.sum(), 7)],
    )
    kept = ["log_hr", "se", "score_p"]
    assert_allclose(screen_pairs(x[rows], episodes)[kept], screen_pairs(x, plain)[kept], rtol=1e-6)
    assert_allclose(univariate_cox(x[rows], episodes), univariate_cox(x, plain), rtol=1e-6)
    cut, _, periods = LATE.in_periods(3)
    assert_allclose(fit_newton(x[cut], periods).coefficients, fit_newton(x, LATE).coefficients)


def test_the_lasso_meets_its_optimality_conditions_under_delayed_entry():
    x = np.c_[D["age"], D["group"] == "B", np.random.default_rng(3).normal(size=(len(D), 4))]
    penalty, sets = penalty_grid(x, LATE)[:15], RiskSets.of(LATE).without_tie_correction()
    beta = lasso_path(x, LATE, penalty, 6)[-1]
    slopes = standardise(x, sets)[0] @ Likelihood(sets, (x @ beta)[sets.order]).residuals() / len(x)
    assert 0 < np.count_nonzero(beta) < 6
    assert_allclose(slopes[beta != 0], penalty[-1] * np.sign(beta[beta != 0]), rtol=5e-3)
    assert (np.abs(slopes[beta == 0]) <= penalty[-1]).all()


def test_standardised_curves_with_delayed_entry_find_the_true_survival():
    rng = np.random.default_rng(4)
    site, group = rng.random((2, 8000)) < 0.5
    time, entry = rng.exponential(np.where(site, 10, 30)), rng.uniform(0, 10, 8000) * group
    seen = time > entry
    outcome = Outcome(time[seen], np.ones(seen.sum()), site[seen], entry[seen])
    share = site[seen].mean()
    for curve in standardised_curves(outcome, group[seen]).values():
        truth = share * np.exp(-1.5) + (1 - share) * np.exp(-0.5)
        assert curve.at(15.0) == pytest.approx(truth, abs=0.04)


def test_what_does_not_hold_is_left_out():
    age = D["age"].to_numpy(float)
    for outcome in (LATE, COMPETING):
        assert time_dependent_auc(outcome, age, [10.0])["auc"].isna().all()
    assert np.isnan(permutation_logrank(LATE, D["group"], 1).p_value)
    assert np.isnan(gray_test(BOTH, D["group"]).p_value)
    assert permutation_trend(LATE, age, 1).permutations == 0
    with pytest.raises(ValueError, match="competing"):
        Curve.of(COMPETING)
    with pytest.raises(InputError, match="entries"):
        Outcome([1, 2], [1, 1], entry=[1, 0])
