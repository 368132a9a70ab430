import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2
from statsmodels.duration.survfunc import survdiff

from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.logrank import logrank
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.second_opinion import (
    group_odds_ratios,
    group_ratios,
    logrank_p,
)
from subtype_assets_tests.methods.survival.cohorts import simulate
from subtype_assets_tests.methods.survival.test_outcomes import D, R


def cohort(strata):
    rng = np.random.default_rng(5)
    groups, stratum = rng.choice(["A", "B", "C ~ `x`"], 120), rng.integers(strata, size=120)
    outcome = simulate(0.7 * (groups == "A") + stratum, rng, decimals=1)
    columns = {"time": outcome.time, "event": outcome.event, "group": groups, "stratum": stratum}
    return pd.DataFrame(columns)


@pytest.mark.parametrize("strata", [1, 3])
def test_logrank_within_strata_matches_statsmodels(strata):
    rows = cohort(strata)
    expected = survdiff(rows["time"], rows["event"], rows["group"], strata=rows["stratum"])[1]
    assert logrank_p(rows) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("strata", [1, 3])
def test_it_agrees_with_ours_despite_a_group_without_events_and_a_lone_patient(strata):
    rows = cohort(strata)
    rows.loc[:9, ["group", "event"]] = "D", False
    rows.loc[10, ["group", "stratum"]] = "E", 9
    outcome = Outcome(rows["time"], rows["event"], rows["stratum"])
    ours = fit_cox(outcome, rows[["group"]], {"group": "B"}).hazard_ratios.set_index("level")
    again = group_ratios(rows, "B")
    assert_allclose(again.reindex(ours.index), ours[list(again)], rtol=1e-6)
    assert logrank_p(rows) == pytest.approx(logrank(outcome, rows["group"]).p_value, rel=1e-9)


def test_a_small_group_at_high_risk_gets_its_ratio():
    for seed in range(8):
        groups = np.repeat(["A", "B"], [195, 5])
        outcome = simulate(2.5 * (groups == "B"), np.random.default_rng(seed), decimals=3)
        rows = pd.DataFrame({"time": outcome.time, "event": outcome.event, "group": groups})
        ours = fit_cox(outcome, rows[["group"]]).hazard_ratios["hr"]
        assert_allclose(group_ratios(rows.assign(stratum=0), "A")["hr"], ours, rtol=1e-5)


def test_without_events_there_is_no_figure():
    rows = cohort(2).assign(event=False)
    assert np.isnan(logrank_p(rows))
    assert group_ratios(rows, "B").empty


def test_lifelines_logrank_follows_entry_and_our_odds_ratios_match_r():
    rows = D.assign(event=D["status"] == 1, stratum=D["site"])
    assert logrank_p(rows) == pytest.approx(chi2.sf(R["entry_logrank"][0], 2), rel=1e-7)
    rows = rows.assign(event=D["responded"] == 1, time=1.0, entry=0.0)
    assert logrank_p(rows) == pytest.approx(R["cmh"][2], rel=1e-7)
    assert_allclose(group_odds_ratios(rows, "A").loc["B"], R["odds_ratio"][:3], rtol=1e-7)
