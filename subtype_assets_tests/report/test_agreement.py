"""In random studies, SQL, the terminal, the report, the index, the dossier and Dagster agree."""

import html
import re
import zipfile
from dataclasses import dataclass

import dagster as dg
import numpy as np
import pandas as pd
import pytest

from benchmarks.validity.claims import follow
from subtype_assets import Lake
from subtype_assets.orchestration.instance import open_instance
from subtype_assets.report import words
from subtype_assets_tests.lakes import write
from subtype_assets_tests.steps.test_claims import QUICK, add_cohort

FOLLOWED = """
    select count(*) as patients, count_if(is_event) as events
    from ({}) join endpoints using (cohort, patient) where subtype is not null
"""
POPULATIONS = {
    ("logrank_permutation", "discovery"): "from labels",
    ("logrank_permutation", "pooled"): "select cohort, patient, subtype from assignments "
    "join recurrence using (cohort, subtype) where is_compared",
    ("interaction", "trial"): "from assignments",
}


@dataclass
class Printed:
    lake: Lake
    sizes: dict[str, int]
    terminal: dict[str, list[str]]
    pages: dict[str, str]
    dagster: dict[str, dict]


@pytest.fixture(scope="module", params=range(3))
def printed(request, tmp_path_factory):
    """Patients lack follow-up or a covariate, fail `where`, or are of a group that is rare."""
    rng, lake = np.random.default_rng(request.param), Lake(tmp_path_factory.mktemp("random"))
    k, effect, gaps = int(rng.integers(2, 4)), rng.choice([1.2, 2.5]), rng.choice([0.02, 0.3])
    names = [*["north", "south"][: rng.integers(1, 3)], "trial" if request.param else "later"]
    sizes = {name: int(rng.integers(120, 180)) for name in names}
    for name, n in sizes.items():
        groups = rng.integers(k, size=n)
        if name == names[-1] and k > 2:
            groups = np.where(np.arange(n) < 3, 2, groups % 2)
        outcome = follow(rng, 0.03 * effect**groups)
        variables = {
            "time": np.where(rng.random(n) < 0.05, np.nan, outcome.time.round(2)),
            "age": np.where(rng.random(n) < gaps, np.nan, rng.normal(60, 9, n).round()),
            "weight": rng.normal(75, 10, n).round(),
            "arm": rng.choice(["drug", "placebo"], n),
        }
        keys = {"treatment": {"arm": "arm", "control": "placebo"}} if name == "trial" else {}
        add_cohort(lake, name, rng, groups, outcome, variables, shift=2.5, **keys)
    study = {"discovery": names[:-1], "validation": names[-1:], "covariates": ["age"], "k": k}
    study |= {"where": "weight > 60", "pool_cohorts": len(names) > 2 and bool(rng.integers(2))}
    write(lake, "studies/s.yaml", (QUICK if request.param else {}) | study)
    [result] = lake.run().studies
    lake.release("s")
    with zipfile.ZipFile(lake.export_bundle("s@1").file) as bundle:
        [dossier] = [bundle.read(n) for n in bundle.namelist() if n.endswith("dossier.html")]
    pages = {"dossier": dossier.decode(), "report": result.report.read_text()}
    pages["index"] = result.report.with_name("index.html").read_text()
    with open_instance(lake.layout) as instance:
        dagster = {
            name: instance.get_latest_materialization_event(
                dg.AssetKey(["studies", "s", name])
            ).asset_materialization.metadata
            for name in ("report", "survival", "pooled")
        }
    return Printed(lake, sizes, result.findings, pages, dagster)


def text_of(page):
    return html.unescape(re.sub("<[^>]+>", "", page)).replace("`", "")


def rows_of(page):
    rows = re.findall("<tr>(.*?)</tr>", page, re.DOTALL)
    return [[*map(text_of, re.findall("<td[^>]*>(.*?)</td>", row))] for row in rows if "<td" in row]


def test_every_finding_is_printed_in_the_same_words(printed):
    report, dossier, index = (text_of(printed.pages[n]) for n in ("report", "dossier", "index"))
    findings = printed.lake.sql("from findings order by position")
    assert {"gap", "survival", "replication", "calls"} <= set(findings["claim"])
    for row in findings.itertuples():
        assert row.text in " ".join(printed.terminal[row.question])
        assert row.text in printed.dagster["report"][row.question].value
        plain = row.text.replace("`", "")
        assert plain in report and plain in dossier
        assert plain in index or row.claim not in ("gap", "survival", "interaction", "replication")


def test_a_findings_figures_are_those_of_its_test_and_its_patients(printed):
    lake, claims = printed.lake, rows_of(printed.pages["dossier"])
    tests = lake.sql("from survival_tests where coalesce(term, 'subtype') = 'subtype'")
    tests = tests.drop_duplicates(["test", "cohort"]).set_index(["test", "cohort"])
    tested = lake.sql("from findings where events is not null and test is not null")
    for row in tested.query(
        "claim not in ('survival_within_cohorts', 'proportional_hazards')"
    ).itertuples():
        test = tests.loc[row.test, row.population]
        assert (row.p_value, row.patients, row.events) == tuple(
            test[["p_value", "patients", "events"]]
        )
        assert f"{row.patients:.0f} patients, {row.events:.0f} events" in row.text
        shown = re.search(r"p ([=<]) ([\d.e-]*\d)[;,]", row.text)
        assert (
            row.p_value < float(shown[2])
            if shown[1] == "<"
            else float(shown[2]) == pytest.approx(row.p_value, rel=0.05)
        )
        assert [row.claim, f"{row.patients:.0f}", f"{row.events:.0f}"] in [
            [r[0], *r[-2:]] for r in claims
        ]
        if population := POPULATIONS.get((row.test, row.population)):
            assert lake.sql(FOLLOWED.format(population)).iloc[0].tolist() == [
                row.patients,
                row.events,
            ]
        if asset := {"survival": "survival", "replication": "pooled"}.get(row.claim):
            figures = [
                printed.dagster[asset][name].value for name in ("p_value", "patients", "events")
            ]
            assert figures == [row.p_value, row.patients, row.events]


def test_each_model_has_one_count_and_each_ratio_names_its_model(printed):
    lake, (report, dossier) = (
        printed.lake,
        (rows_of(printed.pages[n]) for n in ("report", "dossier")),
    )
    ratios = lake.sql(
        "from hazard_ratios where variable = 'subtype' and cohort in ('discovery', 'pooled')"
    )
    assert {"unadjusted", "adjusted"} <= set(ratios["model"])
    for row in ratios.itertuples():
        counts, ratio = (
            [str(row.patients), str(row.events)],
            words.ratio_text(row.hr, row.lower, row.upper),
        )
        assert [row.model, ratio, *counts] in [[r[0], r[2], *r[-2:]] for r in report if len(r) == 6]
        assert [row.cohort, "os", row.model, row.evidence, *counts] in dossier
    for row in lake.sql("from survival_tests where test = 'interaction'").itertuples():
        assert [
            "trial",
            "os",
            "interaction",
            "independent",
            str(row.patients),
            str(row.events),
        ] in dossier


def test_every_patient_is_counted_once(printed):
    flow = rows_of(
        printed.pages["report"].partition('id="patient-flow"')[2].partition("</section")[0]
    )
    flow = pd.DataFrame(flow, columns=["cohort", "fate", "patients"]).astype({"patients": int})
    assert flow.groupby("cohort")["patients"].sum().to_dict() == printed.sizes
    grouped = flow[~flow["fate"].str.startswith("left out")].groupby("cohort")["patients"].sum()
    test = (
        ("interaction", "trial") if "trial" in printed.sizes else ("logrank_permutation", "pooled")
    )
    used = f"select cohort, subtype from ({POPULATIONS[test]})"
    counted = printed.lake.sql(
        f"select cohort, count(subtype) from ({used} union all select cohort, subtype from labels) "
        "group by all"
    )
    assert grouped.to_dict() == dict(counted.to_numpy())
    stages = ("Neither grouped", "Grouped in", "Given no call", "Assigned by")
    parts = [row[2] for row in rows_of(printed.pages["dossier"]) if row[0].startswith(stages)]
    assert sum(map(int, parts)) == sum(printed.sizes.values())
