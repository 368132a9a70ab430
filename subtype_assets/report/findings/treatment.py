"""Whether the groups predict benefit from treatment."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.report import words
from subtype_assets.report.findings.outcome import Comparison
from subtype_assets.report.findings.record import Answer, Finding, Topic, answer_to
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
    if pd.notna(verdict["obstacle"]):
        text = f"That cannot be tested: {_obstacle(results, verdict['obstacle'])}."
        if (name := results.summary("treatment").get("endpoint")) and _has_secondary(results, name):
            text += f" No other endpoint stands in for the primary one, {words.endpoint(name)}."
        yield Finding(Topic.TREATMENT, "interaction", text, "not_testable")
    else:
        yield from _interaction(results, verdict)
    yield _prognosis(results, verdict)


def _has_secondary(results: Results, primary: str) -> bool:
    return bool(results.table("survival_tests", test="interaction")["endpoint"].ne(primary).any())


def _obstacle(results: Results, obstacle: str) -> str:
    """A trial whose groups the treatment may have shaped is named."""
    reasons = [
        f"in {row.cohort} the groups come from a visit after baseline ({row.later_visit}), so the "
        "treatment may have shaped them"
        if row.design == "after_baseline"
        else f"in {row.cohort} the groups differ between the arms "
        f"({words.p_text(row.arm_p_value)}), so the treatment may have shaped them"
        for row in results.table("trials").itertuples()
        if row.design in ("after_baseline", "shaped_by_arm")
    ]
    primary = results.summary("treatment").get("endpoint")
    marked = (results.summary(f"trials/{name}") for name in results.under("trials"))
    if not reasons and any(primary in own.get("from_landmark", []) for own in marked):
        reasons = ["time counts from a landmark, and treatment had a say in who reached it"]
    is_cause = reasons and obstacle in ("no_comparison", "not_randomised")
    return "; ".join(reasons) if is_cause else _OBSTACLES[obstacle]


def _interaction(results: Results, verdict: pd.Series) -> Iterator[Finding]:
    analysis = verdict[["cohort", "endpoint", "evidence"]].to_dict()
    ratios = results.table("hazard_ratios", model="treatment_in_subtype", **analysis)
    rates = results.table("arm_responses", **analysis)
    is_binary = bool(len(rates))
    shared = {"population": verdict["cohort"], **verdict[["endpoint", "evidence"]]}
    counted = words.counted(
        verdict["patients"], verdict["events"], "responder" if is_binary else "event"
    )
    test = (
        f"interaction test, {words.p_text(verdict['p_value'])}; "
        f"{counted} in "
        f"{words.join(verdict['trials'].split(', '))}"
    )
    effect = f"the effect of treatment on {words.endpoint(verdict['endpoint'])}"
    differs = f"{effect} differs between the {results.nouns} ({test})"
    text = f"Yes. Predictive: {differs}."
    answer: Answer = "yes"
    if verdict["verdict"] != "predictive":
        answer = "not_shown"
        text = f"No evidence that {differs}, which does not prove that it is the same."
        if pd.notna(verdict["migration_p_value"]):
            text = (
                f"Not shown. It seems that {differs}. But the data do not say when they were "
                "measured, and if treatment moved some patients between groups, that could explain "
                f"it ({words.p_text(verdict['migration_p_value'])} allowing for it). If they were "
                "measured before treatment, give each view `before_treatment: true`."
            )
    if verdict["cohort"] == "discovery" and _has_validation_trial(results):
        text = f"Not tested in validation, where no trial allows it. In discovery alone: {text}"
    yield Finding(
        Topic.TREATMENT,
        "interaction",
        text,
        answer,
        groups=sorted(set(rates["subtype"].dropna() if is_binary else ratios["level"])),
        model="interaction",
        test="interaction",
        **shared,
        **verdict[["p_value", "patients", "events"]],
    )
    if not is_binary:
        text, model = _ratios(results, verdict), "treatment_in_subtype"
        yield Finding(Topic.TREATMENT, "treatment_effects", text, model=model, **shared)
        yield from _medians(results, verdict)
    yield from _responses(results, verdict)
    yield from _evaluable(results, verdict)
    tests = results.table("survival_tests", **analysis)
    for row in tests.itertuples():
        if text := _qualification(results, verdict, row):
            names = ("test", "p_value", "patients", "events")
            figures = {name: getattr(row, name) for name in names}
            yield Finding(Topic.TREATMENT, row.test, text, **shared, **figures)
    leads = _leads(results) if verdict["verdict"] != "predictive" else ""
    yield Finding(
        Topic.TREATMENT, "evidence", words.evidence_text(verdict["evidence"]) + leads, **shared
    )


def _has_validation_trial(results: Results) -> bool:
    validation = results.table("study_cohorts", role="validation")["cohort"]
    return bool(results.table("trials")["cohort"].isin(validation).any())


def _qualification(results: Results, verdict: pd.Series, row: Any) -> str:
    """What a secondary test of the primary analysis adds to its answer."""
    p_text, is_shown = words.p_text(row.p_value), row.p_value < ALPHA
    is_binary = row.endpoint in set(results.table("arm_responses")["endpoint"])
    counted = words.counted(row.patients, row.events, "responder" if is_binary else "event")
    if row.test == "interaction_adjusted" and pd.notna(row.p_value):
        names = words.join(results.summary(f"trials/{row.cohort}")["covariates"])
        return f"Adjusted for {names}, the interaction has {p_text}; {counted}."
    if row.test == "interaction_beyond_marker":
        figures = f"{p_text}; {counted}"
        if pd.isna(row.p_value):
            return (
                f"They cannot be tested beyond {row.term}: those who have it had too few events, "
                "or it tells their group."
            )
        if verdict["verdict"] != "predictive":
            return f"Allowing for the known marker {row.term}, the interaction has {figures}."
        adds = "add" if is_shown else "are not shown to add"
        return f"The {results.nouns} {adds} to what {row.term} predicts ({figures})."
    if row.test == "proportional_hazards" and row.term == "arm" and is_shown:
        return (
            f"The effect of treatment changes over time ({p_text}), so each ratio is an average "
            "over its own patients' follow-up; the test allows for that." + _periods(results, row)
        )
    return ""


def _periods(results: Results, test: Any) -> str:
    own = {"cohort": test.cohort, "endpoint": test.endpoint}
    rows, text = results.table("period_effects", **own), ""
    for arm, periods in list(rows[rows["subtype"].isna()].groupby("level"))[:2]:
        parts = [
            f"{words.ratio_text(r.hr, r.lower, r.upper)} {period_text(r.from_days, r.to_days)}"
            for r in periods.itertuples()
        ]
        text += f" For {arm} it is {words.join(parts)}."
    means = results.table("survival_tests", test="interaction_rmst", evidence=test.evidence, **own)
    for p_value in means["p_value"].dropna():
        text += f" In restricted means, the interaction has {words.p_text(p_value)}."
    return text


def period_text(start: float, end: float) -> str:
    first, last = (f"{days / words.DAYS_PER_MONTH:.3g}" for days in (start, end))
    if pd.isna(end):
        return f"after month {first}"
    return f"from month {first} to {last}" if start else f"up to month {last}"


def _responses(results: Results, verdict: pd.Series) -> Iterator[Finding]:
    """The primary endpoint's rates in each group too; or else the first response's, in all."""
    rows = results.table("arm_responses", cohort=verdict["cohort"])
    is_primary = rows["endpoint"] == verdict["endpoint"]
    rows = rows[is_primary] if is_primary.any() else rows[rows["subtype"].isna()]
    if not len(rows):
        return
    endpoint = rows["endpoint"].iloc[0]
    rows = rows[rows["endpoint"] == endpoint].sort_values("is_control", kind="stable")
    everyone = rows[rows["population"] == "itt"].itertuples()
    text = words.join(f"{r.rate:.0%} with {r.arm}" for r in everyone)
    text = f"In all patients, the rate of {words.endpoint(endpoint)} is {text}"
    for group, own in rows[rows["evidence"] == verdict["evidence"]].groupby("subtype"):
        text += f"; in {group}, " + words.join(
            f"{r.rate:.0%} with {r.arm}" for r in own.itertuples()
        )
    shared = {"population": verdict["cohort"], "endpoint": endpoint}
    yield Finding(Topic.TREATMENT, "arm_responses", f"{text}.", **shared)


def _medians(results: Results, verdict: pd.Series) -> Iterator[Finding]:
    own = verdict[["cohort", "endpoint"]].to_dict()
    arms = results.table("arm_summary", population="itt", **own).sort_values("is_control")
    if arms["median_days"].notna().any():
        medians = [
            f"{words.median_text(r.median_days, r.lower_days, r.upper_days)} with {r.arm}"
            for r in arms.itertuples()
        ]
        text = f"In all patients, the median in months is {words.join(medians)}."
        shared = {"population": own["cohort"], "endpoint": own["endpoint"]}
        yield Finding(Topic.TREATMENT, "arm_medians", text, **shared)


def _evaluable(results: Results, verdict: pd.Series) -> Iterator[Finding]:
    """Said only where those who have a group are shown not to stand for the trial."""
    own = verdict[["cohort", "endpoint"]].to_dict()
    kinds = {
        "evaluable_logrank": "outcome",
        "evaluable_cmh": "response",
        "evaluable_interaction": "the effect of treatment",
    }
    for test, what in kinds.items():
        for row in results.table("survival_tests", test=test, **own).itertuples():
            if row.p_value < ALPHA:
                yield Finding(
                    Topic.TREATMENT,
                    "evaluable",
                    f"Patients with a group differ from those without in {what} "
                    f"({words.p_text(row.p_value)}), so they may not stand for the whole trial.",
                    population=row.cohort,
                    endpoint=row.endpoint,
                    test=test,
                    p_value=row.p_value,
                )


def _leads(results: Results) -> str:
    """Secondary interactions that survive adjustment. They never change the verdict."""
    tests = interaction_tests(results)
    leads = tests[
        (tests["fdr"] < ALPHA) & tests["is_randomised"] & tests["evidence"].ne("apparent")
    ]
    if not len(leads):
        return ""
    named = words.join((leads["endpoint"].map(words.endpoint) + " in " + leads["cohort"]).head(4))
    return f" A secondary test has FDR < 0.05 for {named}: a lead for another trial."


def interaction_tests(results: Results) -> pd.DataFrame:
    designs = results.table("trial_tests")[
        ["cohort", "endpoint", "is_randomised"]
    ].drop_duplicates()
    return results.table("survival_tests", test="interaction").merge(designs)


def _prognosis(results: Results, verdict: pd.Series) -> Finding:
    """The other half of the trial's verdict."""
    p_value, cohort = verdict["prognostic_p_value"], verdict["prognostic_cohort"]
    if pd.isna(p_value):
        return Finding(
            Topic.TREATMENT, "prognosis", "Prognosis could not be tested.", "not_testable"
        )
    where = "discovery" if cohort == "discovery" else "validation"
    analysis = {key: verdict[f"prognostic_{key}"] for key in ("cohort", "endpoint", "evidence")}
    found = Comparison(results, Topic.TREATMENT, **analysis)
    answer, name = answer_to(p_value), found.name
    test = f"{words.test_p_text(found.test['test'], p_value)} in {where}"
    text = f"Prognostic {results.nouns}: {name} differs between them, over all arms ({test})."
    if answer == "not_shown":
        text = f"Not shown to be prognostic for {name} ({test})."
    elif verdict["is_reversed"]:
        answer = "no"
        text = (
            f"Not prognostic: {name} differs ({test}), but against the order of risk in which they "
            "were found."
        )
    elif pd.notna(visit := verdict["later_visit"]):
        text = (
            f"From the landmark on, {name} differs between the groups, which come from a visit "
            f"after baseline ({visit}; {test})."
        )
        if not verdict["is_from_landmark"]:
            answer = "not_testable"
            why = "counts from before it. Give the endpoint a `landmark` at or after that visit"
            text = (
                "Prognosis cannot be claimed: the groups come from a visit after baseline "
                f"({visit}), but {name} {'may have come before it' if found.is_response else why}."
            )
    return Finding(
        Topic.TREATMENT,
        "prognosis",
        text,
        answer,
        population=cohort,
        endpoint=verdict["prognostic_endpoint"],
        test=found.test["test"],
        p_value=p_value,
        evidence=verdict["prognostic_evidence"],
    )


def _ratios(results: Results, verdict: pd.Series) -> str:
    """The hazard ratios behind the primary test, for the first two pairs of arms."""
    ratios = results.table("hazard_ratios", cohort=verdict["cohort"], endpoint=verdict["endpoint"])
    ratios["text"] = [words.ratio_text(r.hr, r.lower, r.upper) for r in ratios.itertuples()]
    within = ratios[
        (ratios["model"] == "treatment_in_subtype") & (ratios["evidence"] == verdict["evidence"])
    ].sort_values("level")
    sentences = []
    arms = results.table("arm_summary", **verdict[["cohort", "endpoint"]])
    kind = "cause-specific hazard" if arms["competing_events"].count() else "hazard"
    for overall in ratios[ratios["model"] == "treatment"].head(2).itertuples():
        own = within[within["variable"] == overall.variable]
        parts = [f"{overall.text} in all patients", *(own["text"] + " in " + own["level"])]
        sentences.append(
            f"The unadjusted {kind} ratio of {overall.variable} is {words.join(parts)}."
        )
    return " ".join(sentences)
