import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from subtype_assets.methods.survival.covariates import adjust
from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.newton import fit_newton
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.screen import univariate_cox
from subtype_assets_tests.methods.survival.cohorts import TWELVE, TWELVE_X, reference_case, simulate


@pytest.fixture
def cohort():
    rng = np.random.default_rng(3)
    table = pd.DataFrame(
        {
            "subtype": rng.choice(["A", "B", "C ~ `x`"], 300, p=[0.3, 0.5, 0.2]),
            "age (years)": rng.normal(60, 10, 300),
            "time": rng.normal(size=300),
        }
    )
    risk = (table["subtype"] == "A") + 0.05 * (table["age (years)"] - 60)
    return simulate(risk.to_numpy(), rng, decimals=2), table


@pytest.mark.parametrize("number", range(5))
def test_matches_coxph_and_cox_zph(oracles, number):
    case, table, outcome, parts = reference_case(oracles, "coxph.json", number)
    table["factor(ecog)"] = table.get("ecog", table["age"]).astype(str)
    names = [name for part in parts for name in part.split("*")]
    pairs = [tuple(part.split("*")) for part in parts if "*" in part]
    model = fit_cox(outcome, table[names], {"factor(ecog)": 0}, pairs)
    expected = pd.DataFrame(case["coefficients"])[["hr", "lower95", "upper95", "p"]]
    assert_allclose(model.hazard_ratios[["hr", "lower", "upper", "p_value"]], expected, rtol=1e-6)
    assert model.fit.log_likelihood == pytest.approx(case["loglik"], rel=1e-10)
    zph = pd.DataFrame(case["zph_km"])[["chisq", "df", "p"]]
    assert_allclose(model.proportional_hazards.iloc[:, 1:], zph, rtol=1e-5)


def test_twelve_patients_match_r():
    model = fit_cox(TWELVE, pd.DataFrame({"x": TWELVE_X}))
    assert_allclose(model.hazard_ratios.loc[0, ["log_hr", "se"]].tolist(), [1.57942, 0.85754], 1e-5)
    assert model.proportional_hazards["statistic"][0] == pytest.approx(0.10172, abs=1e-5)


def test_kernel_matches_lifelines_started_from_zero():
    from lifelines import CoxPHFitter

    rng = np.random.default_rng(1)
    x = rng.normal(size=(150, 3))
    outcome = simulate(x[:, 0], rng, rng.integers(3, size=150), decimals=1)
    frame = pd.DataFrame(x).assign(t=outcome.time, e=outcome.event, s=outcome.strata)
    peer = CoxPHFitter(strata="s").fit(frame.rename(columns=str), "t", "e")
    fit = fit_newton(x, outcome)
    assert_allclose(fit.coefficients, peer.params_, atol=1e-4)
    assert_allclose(fit.covariance, peer.variance_matrix_, atol=1e-5)
    assert fit.log_likelihood == pytest.approx(peer.log_likelihood_)


@pytest.mark.parametrize("reference", ["B", "A"])
def test_a_level_without_events_is_missing_and_spoils_no_other_term(cohort, reference):
    outcome, table = cohort
    others = (table["subtype"] != "A").to_numpy()
    silent = Outcome(outcome.time, outcome.event & others)
    model = fit_cox(silent, table, {"subtype": reference})
    without = fit_cox(silent.take(others), table[others]).hazard_ratios["hr"].tolist()
    expected = [np.nan, without[0] if reference == "B" else np.nan, *without[1:]]
    assert_allclose(model.hazard_ratios["hr"], expected, rtol=1e-6)
    assert model.term_tests["df"][0] == 2
    assert model.term_tests["p_value"][0] < 1e-6


def test_tiny_and_degenerate_cohorts_never_give_an_absurd_ratio():
    rng = np.random.default_rng(0)
    for size in [0, 1, 2, 3, 4, 5, 6, 8, 10] * 5:
        table = pd.DataFrame({"g": rng.choice(list("abc"), size), "x": rng.normal(size=size)})
        outcome = Outcome(rng.integers(5, size=size), rng.random(size) < rng.random())
        ratios = adjust(outcome, table.assign(k=1.0), ["g"]).adjusted.hazard_ratios
        assert not (ratios["se"] > 500).any()
        assert outcome.events or ratios["hr"].isna().all()


def test_the_adjusted_model_holds_every_covariate_that_adds_anything(cohort):
    outcome, table = cohort
    table.loc[:9, "time"] = np.nan
    table = table.assign(
        rare=table["time"].where(table.index > 294),
        site="one",
        months=table["age (years)"] * 12,
        barcode=table.index.astype(str),
    )
    found = adjust(outcome, table, ["subtype"])
    assert found.decisions["reason"].tolist() == [
        None,
        None,
        "known for too few patients",
        "constant",
        "collinear with other covariates",
        "more than 30 levels",
    ]
    assert found.decisions["passes_screen"].tolist()[:2] == [True, False]
    assert found.decisions["missing"].tolist()[:2] == [0, 10]
    assert found.adjusted.patients == found.screened.patients == 290
    assert (found.adjusted.fit.df, found.screened.fit.df) == (4, 3)


def test_a_covariate_that_is_the_subtype_leaves_nothing_to_test(cohort):
    outcome, table = cohort
    found = adjust(outcome, table[["subtype"]].assign(histology=table["subtype"]), ["subtype"])
    assert np.isnan(found.adjusted.term_tests["p_value"][0])


def test_imputation_keeps_every_patient_and_nearly_the_estimate_of_the_whole_table():
    rng = np.random.default_rng(3)
    groups = rng.integers(2, size=2000)
    burden, noise = rng.normal(size=2000) + groups, rng.choice(list("xyz"), 2000)
    outcome = simulate(0.4 * groups + 0.5 * burden, rng)
    whole = pd.DataFrame({"subtype": groups.astype(str), "burden": burden, "noise": noise})
    holed = whole.mask((rng.random(whole.shape) < 0.4) & [False, True, True])
    known, found = (
        adjust(outcome, t, ["subtype"], {"subtype": "0"}).adjusted for t in (whole, holed)
    )
    assert found.patients == 2000
    assert_allclose(found.hazard_ratios["log_hr"][:2], known.hazard_ratios["log_hr"][:2], atol=0.07)
    assert (found.hazard_ratios["se"] > known.hazard_ratios["se"]).all()
    assert found.term_tests["p_value"][0] < 1e-4


def test_screen_matches_coxph(oracles):
    x = pd.read_csv(oracles / "inputs/breast/mrna.csv", index_col=0).to_numpy()
    follow_up = pd.read_csv(oracles / "inputs/breast/simulated_survival.csv")
    expected = pd.read_csv(oracles / "survival/univariate_cox.csv", index_col=0)
    screen = univariate_cox(x, Outcome(follow_up["time"], follow_up["event"]))
    assert_allclose(screen, expected, atol=1e-7)


def test_screen_matches_the_kernel_and_flags_what_has_no_estimate():
    rng = np.random.default_rng(2)
    x = rng.lognormal(sigma=2, size=(90, 8)).astype(np.float32)
    outcome = simulate(np.log(x[:, 0]), rng, rng.integers(3, size=90), decimals=1)
    x[:, 5], x[0, 6], x[:, 7] = 0.1, np.nan, outcome.event
    screen = univariate_cox(x, outcome)
    expected = [fit_newton(x[:, [j]], outcome).contrast(np.ones(1)) for j in range(5)]
    assert_allclose(screen[["log_hr", "se"]][:5], expected, rtol=1e-4)
    assert screen[5:].notna().sum(axis=1).tolist() == [0, 0, 1]


@pytest.mark.parametrize("effect", [0.3, 6.0])
def test_term_tests_match_separate_fits_by_statsmodels(effect):
    from statsmodels.duration.hazard_regression import PHReg

    rng = np.random.default_rng(4)
    x = rng.normal(size=(80, 3)) + rng.normal(size=(80, 1))
    outcome = simulate(effect * x[:, 0], rng, rng.integers(2, size=80), decimals=2)

    def height(columns):
        model = PHReg(outcome.time, columns, outcome.event, strata=outcome.strata, ties="efron")
        return model.fit().llf

    expected = [2 * (height(x) - height(np.delete(x, column, axis=1))) for column in range(3)]
    tests = fit_cox(outcome, pd.DataFrame(x, columns=list("abc"))).term_tests
    assert_allclose(tests["statistic"], expected, atol=1e-7)
