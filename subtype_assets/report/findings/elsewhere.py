"""Whether what discovery found holds in other cohorts."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from subtype_assets.methods.transfer.order import expected_order, is_reversed
from subtype_assets.report import words
from subtype_assets.report.findings.outcome import Wording, excess_events, headline, record
from subtype_assets.report.findings.record import ALPHA, Answer, Finding, Question
from subtype_assets.report.results import Results

_ANSWERS: dict[str, Answer] = {"Yes": "yes", "No": "no", "Not confirmed": "not_shown"}


def findings(results: Results) -> Iterator[Finding]:
    analyses = results.table("survival_tests", test="logrank", evidence="independent")
    for row in results.table(
        "survival_tests", test="logrank", cohort="pooled", is_primary=True
    ).itertuples():
        analysis = {"cohort": "pooled", "endpoint": row.endpoint, "evidence": "independent"}
        own = analyses[(analyses["endpoint"] == row.endpoint) & (analyses["cohort"] != "pooled")]
        text, verdict = (
            _answer(results, analysis, (own["patients"] > 0).sum()),
            _held(results, analysis)[0],
        )
        yield record(results, Question.ELSEWHERE, "replication", text, analysis, _ANSWERS[verdict])
    if release := results.settings["release"]:
        text = f"The model is the release {release}, with {len(results.groups)} {results.nouns}."
        yield Finding(Question.ELSEWHERE, "release", text, groups=results.groups)
    if results.has("platforms"):
        yield _calls(results)
        yield from _recurrence(results)
        yield from _traits(results)


def _calls(results: Results) -> Finding:
    platforms = results.table("platforms").sort_values("cohort")
    refused = platforms[platforms["transfer"] == "none"]
    used = platforms[platforms["transfer"] != "none"]
    sentences = []
    if len(used):
        called = f"{used['called'].sum():,} of {words.count(used['patients'].sum(), 'patient')}"
        sentences.append(f"The locked model called {called} in {words.count(len(used), 'cohort')}.")
    if len(refused):
        sentences.append(f"Not evaluable: {words.join(refused['cohort'])}.")
    summaries = [results.summary(f"validation_samples/{cohort}") for cohort in platforms["cohort"]]
    if shared := sum(summary["shared_with_discovery"] for summary in summaries):
        sentences.append(f"Left out for being in discovery: {words.count(shared, 'patient')}.")
    return Finding(Question.ELSEWHERE, "calls", " ".join(sentences), patients=used["called"].sum())


def _recurrence(results: Results) -> Iterator[Finding]:
    tested = results.table("recurrence", is_compared=True).dropna(subset="p_value")
    if len(tested):
        low, high = tested["in_group_proportion"].agg(["min", "max"])
        text = (
            f"In-group proportions are {low:.2f} to {high:.2f}; {(tested['fdr'] < ALPHA).sum()} of "
            f"{len(tested)} exceed chance."
        )
        yield Finding(Question.ELSEWHERE, "in_group_proportion", text)


def leading_traits(results: Results) -> pd.DataFrame:
    """The levels of one variable mirror each other, so each variable counts once in a cohort."""
    traits = results.table("clinical_recurrence")
    order = traits["discovery_z"].abs().round(6).sort_values(ascending=False, kind="stable").index
    return traits.loc[order].drop_duplicates(["cohort", "variable"])


def _traits(results: Results) -> Iterator[Finding]:
    if not results.has("clinical_recurrence"):
        return
    leading = leading_traits(results)
    agrees = leading["is_same_direction"].astype(bool)
    text = (
        f"Of {words.count(len(leading), 'check')} of a clinical trait that marks them in "
        f"discovery, {agrees.sum()} point the same way, "
        f"{(agrees & (leading['fdr'] < ALPHA)).sum()} of them significantly."
    )
    yield Finding(Question.ELSEWHERE, "clinical_traits", text)


def _answer(results: Results, analysis: dict[str, Any], cohorts: int) -> str:
    """A significant difference has held only if discovery is known to order the groups alike."""
    details, (verdict, order) = [], _held(results, analysis)
    ratios = results.table("hazard_ratios", model="unadjusted", **analysis)
    if len(ratios) == 1:
        row = ratios.iloc[0]
        ratio = words.ratio_text(row["hr"], row["lower"], row["upper"])
        details.append(f"The hazard ratio of {row['level']} against {row['reference']} is {ratio}.")
    spread = results.table("survival_tests", test="heterogeneity", **analysis)
    if len(differing := spread.loc[spread["fdr"] < ALPHA, "term"]):
        details.append(f"The cohorts disagree on {words.join(differing)}.")
    place = f" in {words.count(cohorts, 'cohort')}{' together' if cohorts > 1 else ''}"
    return headline(results, analysis, Wording(verdict, place, order, details))


def _held(results: Results, analysis: dict[str, Any]) -> tuple[str, str]:
    """The verdict on a significant difference, and how its order compares with discovery's."""
    here, ranks = excess_events(results, analysis), pd.Series()
    if results.has("risk_order"):
        order = results.table("risk_order", endpoint=analysis["endpoint"])
        ranks = order.set_index("subtype")["rank"]
    has_turned = is_reversed(here, ranks)
    if has_turned is None:
        return "Not confirmed", f"; discovery gives those two no order for {analysis['endpoint']}"
    there = expected_order(here, ranks)
    theirs, ours = (there.idxmax(), there.idxmin()), (here.idxmax(), here.idxmin())
    if theirs == ours:
        return "Yes", ", as in discovery"
    if theirs == ours[::-1]:
        return "No", "; in discovery those two were the other way round"
    told = f"; in discovery, of these {results.nouns}, {theirs[0]} fared worst and {theirs[1]} best"
    if has_turned:
        return "No", f"{told}, and one of those pairs has changed places"
    return "Yes", f"{told}, and both pairs keep their order"
