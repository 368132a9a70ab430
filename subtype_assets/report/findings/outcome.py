"""Whether the groups differ in outcome."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.findings.record import ALPHA, Answer, Finding, Question
from subtype_assets.report.results import Results


class Wording(NamedTuple):
    """What a headline says beyond its figures.

    `verdict` opens a significant one, `place` says where, and `order` follows worst and best.
    """

    verdict: str = "Yes"
    place: str = ""
    order: str = ""
    details: Sequence[str] = ()


_PLAIN = Wording()


def findings(results: Results) -> Iterator[Finding]:
    for row in results.table(
        "survival_tests", cohort="discovery", test="logrank", is_primary=True
    ).itertuples():
        analysis = {"cohort": "discovery", "endpoint": row.endpoint, "evidence": row.evidence}
        text = headline(results, analysis, Wording(details=_caveats(results, analysis)))
        yield record(results, Question.OUTCOME, "survival", text, analysis)


def record(
    results: Results,
    question: Question,
    claim: str,
    text: str,
    analysis: dict[str, Any],
    verdict: Answer = "yes",
) -> Finding:
    tests = results.table("survival_tests", **analysis)
    test = tests[tests["test"].isin(["logrank", "logrank_permutation"])].iloc[-1]
    p_value = test["p_value"]
    answer = "not_testable" if pd.isna(p_value) else verdict if p_value < ALPHA else "not_shown"
    return Finding(
        question,
        claim,
        text,
        answer,
        groups=sorted(results.table("survival_summary", **analysis)["subtype"]),
        population=analysis["cohort"],
        **test[["endpoint", "test", "p_value", "patients", "events", "evidence"]],
    )


def headline(results: Results, analysis: dict[str, Any], wording: Wording = _PLAIN) -> str:
    """The answer for one cohort, endpoint and evidence level. The permutation test decides it."""
    tests = results.table("survival_tests", **analysis).drop_duplicates("test").set_index("test")
    test, endpoint = tests.loc["logrank"], analysis["endpoint"]
    counted = f"{words.count(test['patients'], 'patient')}, {words.count(test['events'], 'event')}"
    ending = " ".join([*wording.details, words.evidence_text(analysis["evidence"])])
    if len(results.table("survival_summary", **analysis)) == 1:
        return f"These patients form only one {results.noun}, so nothing is compared. {ending}"
    if pd.isna(test["p_value"]):
        return f"That cannot be tested for {endpoint} ({counted} with a group). {ending}"
    permuted = tests.loc["logrank_permutation", "p_value"]
    figures = f"log-rank {words.p_text(test['p_value'])}, by permutation {words.p_text(permuted)}"
    figures = f"{wording.place} ({figures}; {counted})"
    if not permuted < ALPHA:
        return f"No evidence of a difference in {endpoint}{figures}. {ending}"
    excess = excess_events(results, analysis)
    order = f"{excess.idxmax()} fares worst and {excess.idxmin()} best{wording.order}."
    return (
        f"{wording.verdict}: {endpoint} differs between the {results.nouns}{figures}. {order} "
        f"{_adjusted(results, analysis)}{ending}"
    )


def excess_events(results: Results, analysis: dict[str, Any]) -> pd.Series:
    """Each group's observed events over those expected if groups did not matter."""
    summary = results.table("survival_summary", **analysis).set_index("subtype")
    return (summary["events"] / summary["expected_events"]).astype(float).dropna()


def _caveats(results: Results, analysis: dict[str, Any]) -> list[str]:
    """What the evidence level alone does not tell."""
    caveats = []
    if analysis["evidence"] == "cross_validated":
        if problem := results.summary("held_out").get("problem"):
            caveats.append(
                f"The procedure could not be refitted on half of the patients: {problem}."
            )
        apparent = results.table(
            "survival_tests", test="logrank", **analysis | {"evidence": "apparent"}
        )
        if len(apparent):
            p_text = words.p_text(apparent["p_value"][0])
            caveats.append(f"The apparent {p_text}, from all patients, is no evidence.")
    if "outcome" in results.artefacts["patients"].marks:
        caveats.append("An outcome chose the patients, so this need not hold for others.")
    if any("labels" in settings for settings in results.settings.get("learners", {}).values()):
        caveats.append("Some labels came from a file; whether outcomes shaped them is not known.")
    return caveats


def _adjusted(results: Results, analysis: dict[str, Any]) -> str:
    screen = results.table("covariate_screen", **analysis)
    tests = results.table("survival_tests", test="likelihood_ratio", term="subtype", **analysis)
    if not len(tests) or not screen["is_kept"].any():
        return ""
    p_value = tests["p_value"][0]
    if pd.isna(p_value):
        return "No adjusted model could be fitted. "
    holds = "The difference remains" if p_value < ALPHA else "It is no longer significant"
    kept = words.join(screen.loc[screen["is_kept"], "covariate"])
    figures = f"{words.p_text(p_value)}; {tests['patients'][0]:,} patients"
    return f"{holds} after adjusting for {kept} ({figures}). "
