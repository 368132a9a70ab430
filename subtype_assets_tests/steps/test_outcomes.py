"""Competing events, delayed entry, landmarks and responses, through whole studies."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets import Lake
from subtype_assets.audit.bundles.recomputation import recompute
from subtype_assets.audit.lineage import Lineage
from subtype_assets.errors import RunError
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.report.sections.survival import analysis_blocks
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets_tests.lakes import build, edit, results_of, write
from subtype_assets_tests.steps.test_claims import add_cohort, claims

MONTHS = {"unit": "months"}
ENDPOINTS = {
    "orr": {"response": "best", "responders": ["CR", "PR"]},
    "relapse": {"time": "time", "event": "status", "competing": [2]} | MONTHS,
    "os": {"time": "exit", "event": "died", "entry": "biopsy"} | MONTHS,
    "both": {"time": "exit", "event": "cause", "competing": [2], "entry": "biopsy"} | MONTHS,
    "late": {"time": "time", "event": "event", "landmark": 6} | MONTHS,
}


def simulated(lake, name, seed, n=500):
    """The smaller group has the higher hazard of relapse, but mostly dies first. It responds more
    often. It survives as long as the other, but was sampled later."""
    rng, second = np.random.default_rng(seed), np.arange(n) < 0.44 * n
    relapse = rng.exponential(1 / np.where(second, 0.02, 0.012))
    death, loss = rng.exponential(1 / np.where(second, 0.07, 0.003)), rng.uniform(60, 120, n)
    time = np.minimum.reduce([relapse, death, loss])
    status = np.select([time == relapse, time == death], [1, 2], 0)
    biopsy, life = np.where(second, rng.uniform(0, 36, n), 0).round(2), rng.exponential(30, n)
    best = np.where(rng.random(n) < np.where(second, 0.35, 0.14), "PR", "PD")
    columns = {"status": status, "biopsy": biopsy, "exit": (biopsy + life.clip(0.1, 50)).round(2)}
    columns |= {"died": (life < 50).astype(int), "cause": (life < 50) * rng.integers(1, 3, n)}
    columns |= {"best": np.where(np.arange(n) % 50 == 0, None, best)}
    columns |= {"age": np.where(np.arange(n) % 10 == 1, np.nan, rng.normal(60, 9, n).round())}
    columns["entered"] = np.minimum(time / 2, 1).round(3)
    outcome = Outcome(time, status > 0)
    add_cohort(lake, name, rng, second * 1, outcome, columns, 3, endpoints=ENDPOINTS)
    return pd.DataFrame(columns | {"time": time, "subtype": np.where(second, "B", "A")})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("outcomes"))
    truth = simulated(lake, "found", 1)
    simulated(lake, "east", 2, 300), simulated(lake, "west", 3, 300)
    found = claims(lake, discovery=["found"], validation=["east", "west"], covariates=["age"])
    return lake, truth, found


def rows(lake, table, endpoint, cohort="discovery"):
    return lake.sql(f"from {table} where endpoint = '{endpoint}' and cohort = '{cohort}'")


def test_a_response_can_be_primary_and_replicates(built):
    lake, truth, found = built
    rates = truth.dropna(subset="best").groupby("subtype")["best"].agg(lambda b: b.eq("PR").mean())
    reported = rows(lake, "response_rates", "orr").set_index("subtype")["rate"]
    assert reported.to_dict() == pytest.approx(rates.to_dict())
    headline = found.loc["survival"]
    assert headline[["endpoint", "test", "answer"]].tolist() == ["orr", "cmh_permutation", "yes"]
    assert f"B responds most often and A least ({rates['B']:.0%} and" in headline["text"]
    odds = rates / (1 - rates)
    assert found.loc["odds_ratio", "estimate"] == pytest.approx(odds["B"] / odds["A"])
    assert "logistic model" in found.loc["adjusted_survival", "text"]
    assert "are left out (10 patients)" in found.loc["endpoint", "text"]
    assert found.loc["replication", "answer"] == "yes"
    assert "A fares worse than B" in found.loc["replication", "text"]
    assert "random_effects" in set(rows(lake, "odds_ratios", "orr", "pooled")["model"])


def test_competing_events_give_the_incidence_that_was_observed(built):
    lake, truth, _ = built
    curves = rows(lake, "cumulative_incidence", "relapse").query("time_days <= 60 * 30.4375")
    observed = (truth["status"].eq(1) & truth["time"].le(60)).groupby(truth["subtype"]).mean()
    assert curves.groupby("subtype")["estimate"].max().to_dict() == pytest.approx(dict(observed))
    assert rows(lake, "kaplan_meier", "relapse").empty
    assert rows(lake, "survival_summary", "relapse")["median_days"].isna().all()
    [text] = lake.sql("select text from findings where endpoint = 'relapse'")["text"]
    assert "Gray's test" in text and "A fares worst" in text and "competing event" in text
    assert f"({observed['A']:.0%} and {observed['B']:.0%} by 60 months)" in text
    assert rows(lake, "hazard_ratios", "relapse").query("level == 'B'")["hr"].min() > 1
    replicated = lake.sql("select worse, outcome from replication where endpoint = 'relapse'")
    assert replicated.to_numpy().tolist() == [["A", "held"]]


def test_time_before_entry_is_no_survival_advantage(built):
    lake = built[0]
    found = lake.sql("from findings where claim = 'secondary_survival'").set_index("endpoint")
    assert found.loc[["os", "both"], "answer"].eq("not_shown").all()
    assert found.loc[["os", "both"], "test"].eq("logrank").all()
    assert "cause-specific hazard" in found.loc["both", "text"]
    medians = rows(lake, "survival_summary", "os")
    truth = 30 * np.log(2) * 30.4375
    assert ((medians["lower_days"] < truth) & (truth < medians["upper_days"])).all()


def test_a_landmark_leaves_out_early_events_and_says_so(built):
    lake, truth, _ = built
    assert rows(lake, "survival_summary", "late")["patients"].sum() == (truth["time"] > 6).sum()
    reasons = rows(lake, "exclusions", "late", "found")["reason"]
    assert len(reasons) == (truth["time"] <= 6).sum() and reasons.str.contains("landmark").all()
    [text] = lake.sql("select text from findings where endpoint = 'late'")["text"]
    assert "landmark at 6 months" in text


@pytest.mark.parametrize("endpoint", ["orr", "relapse", "both"])
def test_the_dossier_computes_each_kind_again(built, monkeypatch, endpoint):
    lake, read = built[0], Lineage.frame

    def as_primary(self, objects, name, columns):
        frame = read(self, objects, name, columns)
        if "is_primary" in frame:
            is_whole = frame["cohort"].isin(["discovery", "pooled"])
            frame["is_primary"] = is_whole & frame["endpoint"].eq(endpoint)
        return frame

    monkeypatch.setattr(Lineage, "frame", as_primary)
    figures = recompute(Lineage.named(Ledger(lake.layout), "s"), Objects(lake.layout))
    assert len(figures) >= 8 and all(figure.agrees for figure in figures)


def test_rates_that_run_against_the_test_are_said_to(tmp_path):
    """In each cohort B responds most and A least, but A is common where everyone responds well."""
    lake, rng = Lake(tmp_path), np.random.default_rng(0)
    for name, sizes, rates, blank in [
        ("good", [150, 20, 40], [0.6, 0.95, 0.75], "non_responder"),
        ("poor", [30, 130, 40], [0.0, 0.3, 0.15], "left_out"),
    ]:
        groups = np.repeat(range(3), sizes)
        ranks = np.concatenate([np.arange(size) / size for size in sizes])
        best = np.where(ranks < np.array(rates)[groups], "PR", "PD").astype(object)
        best[-2:] = None
        endpoints = {"orr": ENDPOINTS["orr"] | {"responders": ["PR"], "blank": blank}}
        outcome = Outcome(np.ones(len(groups)), groups > 0)
        add_cohort(lake, name, rng, groups, outcome, {"best": best}, 3, endpoints=endpoints)
    found = claims(lake, discovery=["good", "poor"], k=3)
    assert found.loc["survival", "text"].endswith(
        "Within cohorts, B responds most often and A least "
        "(39% and 50%, in all cohorts together, which is the other way round)."
    )
    assert found.loc["endpoint", "text"] == (
        "A patient in good without a recorded response counts as not responding. "
        "Others without a recorded response are left out (2 patients)."
    )
    analysis = {"cohort": "discovery", "endpoint": "orr", "evidence": "blind"}
    blocks = analysis_blocks(results_of(lake, "s"), analysis)
    [forest] = [b for b in blocks if (getattr(b, "name", None) or "").startswith("odds_ratios")]
    assert "(408 patients, " in forest.caption


def test_a_signature_leaves_out_what_does_not_hold(tmp_path):
    lake = Lake(tmp_path)
    simulated(lake, "found", 1, 160)
    settings = {"discovery": ["found"], "preset": "gene_pairs", "endpoints": ["relapse", "orr"]}
    write(lake, "studies/s.yaml", settings | {"signature": {"repeats": 1, "shuffles": 1}})
    edit(
        lake,
        "cohorts/found.yaml",
        endpoints=ENDPOINTS
        | {"relapse": ENDPOINTS["relapse"] | {"competing": [1], "event_value": [2]}},
    )
    build(lake, "s")
    estimates = lake.sql("from performance where model = 'signature'").groupby("metric")["estimate"]
    assert estimates.count().to_dict() == {"auc": 0, "c_index": 2}
    page = (tmp_path / "reports" / "s.html").read_text()
    assert "calibration and nomogram for relapse" in page and "Response rates" in page
    assert "The ratios are cause-specific." in page
    late = ENDPOINTS["late"] | {"entry": "entered", "landmark": None}
    edit(lake, "cohorts/found.yaml", endpoints=ENDPOINTS | {"late": late})
    edit(lake, "studies/s.yaml", endpoints=["late"])
    build(lake, "s")
    estimates = lake.sql("from performance where model = 'signature'").groupby("metric")["estimate"]
    assert estimates.count().to_dict() == {"auc": 0, "c_index": 2}
    edit(lake, "studies/s.yaml", endpoints=["orr"])
    with pytest.raises(RunError, match="needs a time to an event"):
        lake.run("s")
