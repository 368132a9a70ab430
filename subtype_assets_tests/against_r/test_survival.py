"""Curves, tests, Cox models, discrimination and pooling against survival.R."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from subtype_assets.methods.survival import kaplan_meier as km
from subtype_assets.methods.survival.concordance import harrell_c, uno_c
from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.logrank import logrank, pairwise_logrank
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.pooling import pool_hazard_ratios
from subtype_assets.methods.survival.prediction import BaselineHazard, brier_score
from subtype_assets.methods.survival.roc import time_dependent_auc
from subtype_assets.methods.survival.screen import univariate_cox
from subtype_assets_tests.against_r.recorded import recorded

R = recorded("survival")
GROUP, AGE = R["group"], R["age"].astype(float)
PLAIN = Outcome(R["time"], R["event"])
OUTCOMES = {"plain": PLAIN, "stratified": Outcome(R["time"], R["event"], R["site"])}
TABLE = pd.DataFrame({"group": GROUP, "age": AGE - 60})
RATIO = ["hr", "lower", "upper", "p_value"]

both_kinds = pytest.mark.parametrize("kind", OUTCOMES)


def agree(ours, name, rtol=1e-9):
    assert_allclose(ours, R[name], rtol=rtol)


def test_curves_medians_and_restricted_means_match_survfit():
    curves = km.survival_curves(PLAIN, GROUP).query("events > 0")
    agree(curves.drop(columns=["group", "censored"]), "curves")
    agree(km.survival_summary(PLAIN, GROUP).iloc[:, 1:6], "medians")
    agree(km.median_follow_up(PLAIN), "follow-up")
    agree([curve.restricted_mean(30) for curve in km.plain_curves(PLAIN, GROUP).values()], "rmst")


@both_kinds
def test_logrank_matches_survdiff(kind):
    test = logrank(OUTCOMES[kind], GROUP)
    agree([test.statistic, test.p_value, *test.expected], f"{kind} logrank")
    agree(pairwise_logrank(OUTCOMES[kind], GROUP)[["statistic", "fdr"]], f"{kind} pairs")


@both_kinds
@pytest.mark.parametrize("terms", ["additive", "crossed"])
def test_cox_models_match_coxph_and_cox_zph(kind, terms):
    pairs = [("group", "age")] if terms == "crossed" else []
    model = fit_cox(OUTCOMES[kind], TABLE, {"group": "A"}, pairs)
    agree(model.hazard_ratios[RATIO], f"{kind} {terms}", 1e-7)
    agree(model.proportional_hazards[["statistic", "df", "p_value"]], f"{kind} {terms} zph", 1e-7)


@both_kinds
def test_tests_of_terms_and_the_screen_match_coxph(kind):
    agree(fit_cox(OUTCOMES[kind], TABLE).term_tests["statistic"], f"{kind} terms")
    agree(univariate_cox(AGE[:, None], OUTCOMES[kind]).iloc[0], f"{kind} screen")


@both_kinds
def test_harrells_c_matches_concordance(kind):
    c = harrell_c(OUTCOMES[kind], AGE)
    agree([c.estimate, c.se, c.concordant, c.discordant, c.tied], f"{kind} harrell")


def test_unos_c_matches_concordance():
    c = uno_c(PLAIN, AGE)
    agree([c.estimate, c.se], "uno")


def test_predicted_survival_matches_survfit():
    agree(BaselineHazard.fit(PLAIN, R["risk"]).predict(R["risk"], 20.5), "predicted")


def test_auc_and_brier_score_match_riskregression():
    agree(brier_score(PLAIN, R["predicted"], 20.5), "brier")
    found = time_dependent_auc(PLAIN, AGE, [20.5]).iloc[0]
    assert found["auc"] == pytest.approx(R["auc"][0], rel=1e-9)
    assert found["se"] == pytest.approx(R["auc"][1], rel=1e-4)


@pytest.mark.parametrize("cohorts", ["alike", "unlike"])
def test_pooled_ratios_match_metafor(cohorts):
    pooled = pool_hazard_ratios(R[f"{cohorts} log_hr"], R["se"])
    agree(pooled[RATIO], f"{cohorts} pooled")
    agree(pooled[["q", "heterogeneity_p", "i2", "tau2"]].iloc[1], f"{cohorts} heterogeneity")
