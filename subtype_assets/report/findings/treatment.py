"""Whether the groups predict benefit from treatment."""

from collections.abc import Iterator

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.findings.record import ALPHA, Answer, Finding, Question
from subtype_assets.report.results import Results

_OBSTACLES = {
    "no_comparison": "no trial has follow-up for a control and another arm in two groups",
    "not_randomised": "the arms that could be compared are not as randomisation left them",
    "apparent": "the only comparison uses outcomes that shaped the groups, so it needs a "
    "validation trial",
    "few_events": "there are under 10 events for each coefficient of the interaction model",
}


def findings(results: Results) -> Iterator[Finding]:
    if not results.has("treatment_verdict"):
        return
    verdict = results.table("treatment_verdict").iloc[0]
    answer: Answer = "yes" if verdict["verdict"] == "predictive" else "not_shown"
    yield Finding(
        Question.TREATMENT,
        "interaction",
        _answer(results, verdict),
        answer if pd.isna(verdict["obstacle"]) else "not_testable",
        population=verdict["cohort"],
        test="interaction",
        **verdict[["endpoint", "p_value", "patients", "events", "evidence"]],
    )


def _answer(results: Results, verdict: pd.Series) -> str:
    nouns, prognosis = results.nouns, _prognosis(verdict)
    lead = f"Prognostic {nouns}:" if verdict["verdict"] == "prognostic" else "No evidence:"
    if pd.notna(verdict["obstacle"]):
        why = _OBSTACLES[verdict["obstacle"]]
        return f"{lead} {prognosis}. Whether they predict benefit cannot be tested: {why}."
    trials = words.join(verdict["trials"].split(", "))
    test = (
        f"interaction {words.p_text(verdict['p_value'])}; "
        f"{words.count(verdict['patients'], 'patient')} and "
        f"{words.count(verdict['events'], 'event')} in {trials}"
    )
    effect = f"the effect of treatment on {verdict['endpoint']}"
    ending = f"{_ratios(results, verdict)} {words.evidence_text(verdict['evidence'])}"
    if verdict["verdict"] == "predictive":
        is_prognostic = verdict["prognostic_p_value"] < ALPHA and not verdict["is_reversed"]
        also = " They are prognostic too." if is_prognostic else ""
        return f"Predictive: {effect} differs between the {nouns} ({test}).{also} {ending}"
    return (
        f"{lead} {prognosis}. Nothing shows that {effect} differs between them ({test}), which "
        f"does not prove that it is the same. {ending}{_leads(results)}"
    )


def _leads(results: Results) -> str:
    """Secondary interactions that survive adjustment. They never change the verdict."""
    tests = interaction_tests(results)
    leads = tests[
        (tests["fdr"] < ALPHA) & tests["is_randomised"] & tests["evidence"].ne("apparent")
    ]
    named = words.join((leads["endpoint"] + " in " + leads["cohort"]).head(4))
    lead = f" A secondary interaction test has FDR < 0.05 for {named}: a lead for another trial."
    return lead if named else ""


def interaction_tests(results: Results) -> pd.DataFrame:
    designs = results.table("trial_tests")[["cohort", "is_randomised"]].drop_duplicates()
    return results.table("survival_tests", test="interaction").merge(designs)


def _prognosis(verdict: pd.Series) -> str:
    p_value = verdict["prognostic_p_value"]
    if pd.isna(p_value):
        return "prognosis could not be tested"
    differs = "differs" if p_value < ALPHA else "was not shown to differ"
    where = "discovery" if verdict["prognostic_cohort"] == "discovery" else "validation"
    test = f"permutation log-rank {words.p_text(p_value)} in {where}"
    turned = ", but against the order of risk in which they were found"
    order = turned if p_value < ALPHA and verdict["is_reversed"] else ""
    return f"{verdict['prognostic_endpoint']} {differs} between them ({test}){order}"


def _ratios(results: Results, verdict: pd.Series) -> str:
    """The hazard ratios behind the primary test, for the first two pairs of arms."""
    ratios = results.table("hazard_ratios", cohort=verdict["cohort"], endpoint=verdict["endpoint"])
    ratios["text"] = [words.ratio_text(r.hr, r.lower, r.upper) for r in ratios.itertuples()]
    within = ratios[
        (ratios["model"] == "treatment_in_subtype") & (ratios["evidence"] == verdict["evidence"])
    ].sort_values("level")
    sentences = []
    for overall in ratios[ratios["model"] == "treatment"].head(2).itertuples():
        own = within[within["variable"] == overall.variable]
        parts = [f"{overall.text} in all patients", *(own["text"] + " in " + own["level"])]
        sentences.append(f"The hazard ratio of {overall.variable} is {words.join(parts)}.")
    return " ".join(sentences)
