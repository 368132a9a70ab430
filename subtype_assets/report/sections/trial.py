"""Treatment against control within each subtype, led by the one primary interaction test."""

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Section, Tabs, listing
from subtype_assets.report.findings.treatment import interaction_tests
from subtype_assets.report.results import Results
from subtype_assets.report.sections.trial_figures import trial_figures
from subtype_assets.report.sections.trial_tables import trial_listings

_LIMITS = {
    "single_arm": "It has one arm, so it can show prognosis, but no effect of treatment.",
    "not_randomised": "Its arms were not randomised, so their differences may be confounding. "
    "They are shown, but neither pooled nor used for the verdict.",
    "selected": "An outcome chose its patients, which undoes the randomisation. Its arms are "
    "shown, but neither pooled nor used for the verdict.",
    "after_baseline": "Its groups come from a visit after baseline, so the treatment may have "
    "shaped them. Its arms are shown, but neither pooled nor used for the verdict. If that visit "
    "preceded treatment, give it as the view's `baseline_visit`.",
    "shaped_by_arm": "Its groups differ between the arms, as nothing measured before randomisation "
    "should. Its arms are shown, but neither pooled nor used for the verdict.",
    "unbalanced": "Its arms differ widely in how many patients have a group, which undoes the "
    "randomisation. They are shown, but neither pooled nor used for the verdict. See who is left "
    "out in the patient flow; `where` should name the column declared as `arm`.",
}
_METHODS = {
    "treatment_cmh": "For a binary endpoint, arms were compared by Mantel and Haenszel's methods, "
    "and the interaction was tested in a logistic model with an intercept for each stratum.",
    "treatment_gray": "Under competing events, arms were described by cumulative incidence and "
    "compared by Gray's test; hazard ratios and the interaction are cause-specific.",
    "interaction_adjusted": "Adjusted models add the covariates, with an indicator of each that is "
    "missing.",
    "interaction_beyond_marker": "To test the groups beyond a known marker, each level or quarter "
    "of the marker was given its own effect of treatment, in the patients who have it.",
    "interaction_rmst": "Differences in restricted means were compared between groups by a Wald "
    "test.",
}
_CITATIONS = {
    "performance": "Blanche P, Dartigues JF, Jacqmin-Gadda H (2013). Estimating and comparing "
    "time-dependent areas under receiver operating characteristic curves for censored event times "
    "with competing risks. Stat Med 32:5381-5397.",
    "benefit_rates": "Eisenhauer EA et al. (2009). New response evaluation criteria in solid "
    "tumours: revised RECIST guideline (version 1.1). Eur J Cancer 45:228-247.",
}


def section(results: Results) -> Section | None:
    if not results.has("treatment_verdict"):
        return None
    verdict = results.table("treatment_verdict").iloc[0]
    names = results.under("trials")
    names.sort(key=lambda name: (name == "discovery", name != "pooled", name))
    panels: dict[str, list[Block]] = {
        name: [_about(results, name), *trial_listings(results, name)] for name in names
    }
    leading = names[0] if pd.isna(verdict["cohort"]) else verdict["cohort"]
    return Section(
        "Treatment",
        [*_interactions(results), *trial_figures(results, names, verdict), Tabs(panels, leading)],
        _methods(results),
        [work for table, work in _CITATIONS.items() if results.has(table)],
        _skipped(results),
    )


def _interactions(results: Results) -> list[Block]:
    tests = interaction_tests(results)
    if not len(tests):
        return []
    caption = (
        "Likelihood-ratio tests of treatment by group. Only the primary test gives the "
        "verdict; the FDR adjusts the others. An apparent test uses outcomes that shaped the "
        "groups, and is no evidence."
    )
    headings = {"cohort": "Trial", "endpoint": "Endpoint", "evidence": "Evidence"}
    headings |= {"is_randomised": "Randomised", "is_primary": "Primary", "events": "Events"}
    headings |= {"statistic": "χ²", "df": "df", "p_value": "p", "fdr": "FDR"}
    tests = tests.sort_values("is_primary", ascending=False, kind="stable")
    return [
        listing(caption, tests.assign(evidence=tests["evidence"].str.replace("_", "-")), headings)
    ]


def _about(results: Results, name: str) -> str:
    trials = results.table("trials")
    trials = trials[trials["cohort"].isin(results.summary(f"trials/{name}")["trials"])]
    sentences = []
    for row in trials.itertuples():
        text = f"{row.cohort} has {words.count(row.patients, 'patient')}"
        text += f", with {row.control} as control" if row.design != "single_arm" else ""
        text += f"; its models are stratified by {row.strata}" if pd.notna(row.strata) else ""
        if pd.notna(row.arm_p_value):
            text += f"; group against arm, {words.p_text(row.arm_p_value)}"
        sentences.append(f"{text}. {_LIMITS.get(row.design, '')}".strip())
    tests = results.table("trial_tests", cohort=name, test="interaction")
    if "migration_p_value" in tests and tests["migration_p_value"].count():
        sentences.append(
            "The data do not say when they were measured. So an interaction counts only if it "
            "remains when controls are moved between groups until the arms have the same shares."
        )
    if name == "discovery" and results.has("discovery_calls"):
        sentences.append("The classifier gives the group in every arm, clustered or not.")
    return " ".join(sentences)


def _skipped(results: Results) -> dict[str, str]:
    trials = results.table("trials")
    skipped = {
        f"Treatment effect in {row.cohort}": _LIMITS[row.design]
        for row in trials[trials["design"] != "randomised"].itertuples()
    }
    if not len(results.table("benefit_rates", measure="clinical_benefit")):
        skipped["Clinical benefit"] = "It needs `response`, `duration` and `unit` in `treatment`."
    named, markers = (results.settings["trial"].get(key, []) for key in ("subgroups", "markers"))
    tested = set(results.table("survival_tests", test="interaction_beyond_marker")["term"].dropna())
    if missing := [name for name in markers if name not in tested]:
        skipped["Known markers"] = (
            f"No trial with a control has a variable {words.join(missing, 'or')}."
        )
    shown = pd.concat(map(results.table, ("subgroup_effects", "subgroup_responses")))
    if missing := [name for name in named if name not in set(shown["variable"])]:
        needs = f"No trial with follow-up has a baseline variable {words.join(missing, 'or')}."
        skipped["Subgroups"] = needs
    elif not shown["variable"].count():
        skipped["Subgroups"] = "They need `covariates` or `trial: {subgroups: [...]}`."
    return skipped


def _methods(results: Results) -> list[str]:
    sentences = [
        "Arms were compared as assigned, by Cox models and log-rank tests stratified by trial and "
        "by any declared randomisation strata. The groups count as predictive only if the "
        "likelihood-ratio test of treatment by group has p < 0.05 in one primary analysis, chosen "
        "by design: the randomised validation trials, or else discovery, on the primary "
        "endpoint. In that test each arm of each trial has its own baseline hazard, "
        "and the groups their own effect in up to four periods, so that neither need be "
        "proportional. Restricted means and censoring-weighted AUCs (Blanche 2013) were computed "
        "within trials and averaged by their size."
    ]
    tests = set(results.table("survival_tests")["test"])
    sentences += [text for test, text in _METHODS.items() if test in tests]
    if results.has("benefit_rates"):
        sentences.append(
            "Objective response is a complete or partial response by RECIST (Eisenhauer 2009), and "
            "clinical benefit adds stable disease for six months or more. Patients who were not "
            "assessed count as having neither. Both were compared by logistic regression."
        )
    return sentences
