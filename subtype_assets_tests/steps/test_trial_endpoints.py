"""A trial whose endpoints are a response, competing events and a delayed entry."""

import shutil

import numpy as np
import pytest

from benchmarks.validity.claims import follow
from subtype_assets import Lake
from subtype_assets.audit.bundles.recomputed_trials import recompute_trials
from subtype_assets.audit.lineage import Lineage
from subtype_assets.report.results import Results
from subtype_assets.report.sections.trial import section
from subtype_assets.store.history import current
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets_tests.steps.test_claims import OS, add_cohort, claims

STUDY = {"discovery": ["trial"], "covariates": ["age"], "trial": {"markers": ["pd_l1", "rare"]}}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """The drug brings responses where PD-L1 is high, as it mostly is in the smaller subtype.

    It harms early and helps late, and does nothing to relapse, with which death competes.
    """
    lake, rng = Lake(tmp_path_factory.mktemp("lake")), np.random.default_rng(1)
    groups, arms = (np.arange(600) % 5 < 2).astype(int), np.arange(600) % 2
    is_high = rng.random(600) < 0.1 + 0.8 * groups
    outcome = follow(rng, 0.05 * 2.0**arms, later=0.05 * 0.4**arms)
    relapse = rng.exponential(20, 600)
    variables = {
        "arm": np.where(arms, "drug", "placebo"),
        "age": rng.integers(40, 80, 600),
        "pd_l1": np.where(is_high, "high", "low"),
        "rare": np.where(np.arange(600) < 30, np.arange(600) % 3, np.nan),
        "toxin": rng.normal(size=600) + arms,
        "best": np.where(rng.random(600) < 0.15 + 0.55 * arms * is_high, "PR", "PD"),
        "first": np.minimum(relapse, outcome.time).round(3),
        "cause": np.where(relapse < outcome.time, 1, 2 * outcome.event),
        "joined": (outcome.time * rng.random(600) * (rng.random(600) < 0.2)).round(3),
    }
    endpoints = {
        "orr": {"response": "best", "responders": ["PR"]},
        **OS,
        "relapse": {"time": "first", "event": "cause", "competing": [2], "unit": "months"},
        "late": OS["os"] | {"entry": "joined"},
    }
    treatment = {"arm": "arm", "control": "placebo"}
    add_cohort(
        lake, "trial", rng, groups, outcome, variables, endpoints=endpoints, treatment=treatment
    )
    claims(lake, **STUDY)
    return lake


def test_a_response_can_be_primary_and_a_known_marker_can_explain_its_interaction(lake):
    verdict = lake.sql("from treatment_verdict").iloc[0]
    assert verdict[["verdict", "endpoint"]].tolist() == ["predictive", "orr"]
    texts = lake.sql("from findings").groupby("claim")["text"].agg(" ".join)
    assert "not shown to add to what pd_l1 predicts" in texts["interaction_beyond_marker"]
    assert "cannot be tested beyond rare" in texts["interaction_beyond_marker"]
    rates = lake.sql(
        "select avg((best = 'PR')::int) as rate from clinical group by arm order by arm"
    )
    assert (
        "{:.0%} with drug and {:.0%} with placebo".format(*rates["rate"]) in texts["arm_responses"]
    )
    subgroups = lake.sql("from subgroup_responses")
    assert subgroups["patients"].sum() == 600 and set(subgroups["variable"]) == {"age"}


def test_competing_events_give_incidences_and_neither_medians_nor_means(lake):
    rates = lake.sql(
        "from landmark_rates where endpoint = 'relapse' and population = 'itt' "
        "and time_days = 365.25 order by arm"
    )
    counted = lake.sql(  # nobody is censored before month 20
        "select avg((cause = 1 and first <= 12)::int) as n from clinical group by arm order by arm"
    )
    assert rates["estimate"].tolist() == pytest.approx(counted["n"].tolist())
    for table in ("treatment_curves", "restricted_means"):
        assert set(lake.sql(f"from {table}")["endpoint"]) == {"os", "late"}


def test_patients_are_at_risk_only_once_they_have_entered(lake):
    found = lake.sql(
        "select sum(at_risk) as n from landmark_rates where endpoint = 'late' "
        "and population = 'itt' and time_days = 365.25"
    )
    assert found["n"][0] == len(lake.sql("from clinical where joined < 12 and time >= 12"))


def test_only_crossing_hazards_are_given_by_period(lake):
    periods = lake.sql(
        "from period_effects where subtype is null order by endpoint desc, from_days"
    )
    assert periods["endpoint"].tolist() == ["os", "os", "late", "late"]
    assert periods["lower"][0] > periods["upper"][1] > 0.4 > periods["lower"][1]


def test_the_report_has_every_endpoint_and_no_baseline_that_follows_the_arm(lake):
    manifest = current(Ledger(lake.layout), "studies/s")
    blocks = section(Results.committed(manifest, Objects(lake.layout))).blocks
    tables = {block.name: block for block in blocks[-1].panels["discovery"][1:]}
    assert "Odds ratio" in set(tables["efficacy_discovery_orr"].frame["Measure"])
    measures = set(tables["efficacy_discovery_relapse"].frame["Measure"])
    assert "Cause-specific hazard ratio" in measures and "Median, months" not in measures
    baseline = tables["baseline_discovery"]
    assert set(baseline.frame["Variable"]) == {"age", "joined", "pd_l1", "rare"}
    assert "toxin" in baseline.caption


@pytest.mark.parametrize("endpoint", ["orr", "relapse"])
def test_the_dossier_recomputes_the_interaction(lake, tmp_path, endpoint):
    lake = Lake(shutil.copytree(lake.layout.root, tmp_path / "lake"))
    claims(lake, **STUDY, endpoints=[endpoint])
    figures = recompute_trials(Lineage.named(Ledger(lake.layout), "s"), Objects(lake.layout))
    assert len(figures) == {"orr": 1, "relapse": 10}[endpoint]
    assert all(figure.agrees for figure in figures)
