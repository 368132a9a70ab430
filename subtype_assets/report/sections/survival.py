"""Outcomes by subtype in discovery. Other sections use its blocks for other cohorts."""

from typing import Any

import pandas as pd

from subtype_assets.methods.survival.comparison import deciding
from subtype_assets.report import endpoint_words, words
from subtype_assets.report.blocks import Block, Figure, Section, Tabs, listing
from subtype_assets.report.figures.survival import (
    curves_size,
    draw_curves,
    draw_forest,
    forest_size,
)
from subtype_assets.report.palette import MUTED
from subtype_assets.report.ratios import alone_and_adjusted
from subtype_assets.report.results import Results
from subtype_assets.report.sections import response

_TESTS = {
    "logrank_permutation": "Log-rank, by permutation",
    "logrank_within_cohorts": "Log-rank within cohorts",
    "logrank": "Log-rank, chi-square approximation",
    "logrank_pairwise": "Log-rank, two groups",
    "gray": "Gray's, of cumulative incidence",
    "gray_within_cohorts": "Gray's within cohorts",
    "gray_pairwise": "Gray's, two groups",
    "cmh_permutation": "Cochran-Mantel-Haenszel, by permutation",
    "cmh_within_cohorts": "Cochran-Mantel-Haenszel within cohorts",
    "cmh": "Cochran-Mantel-Haenszel, chi-square approximation",
    "cmh_pairwise": "Cochran-Mantel-Haenszel, two groups",
    "likelihood_ratio": "Likelihood ratio in the model",
    "proportional_hazards": "Proportional hazards",
    "heterogeneity": "Heterogeneity between cohorts",
}
_FEW_AT_RISK = 5
_SCREENED = (
    "The screened model keeps only the covariates with p < 0.05, as the lung cancer paper behind "
    "the consensus preset did. It can drop a confounder, so no answer rests on it."
)


def section(results: Results) -> Section | None:
    analyses = deciding(results.table("survival_tests", cohort="discovery"))
    if not len(analyses):
        return None
    panels = {}
    for row in analyses.itertuples():
        analysis = {"cohort": "discovery", "endpoint": row.endpoint, "evidence": row.evidence}
        label = words.endpoint(row.endpoint) + f", {row.evidence}" * (row.evidence != "blind")
        panels[label.replace("_validated", "-validated")] = analysis_blocks(results, analysis)
    blocks: list[Block] = [Tabs(panels)] if len(panels) > 1 else next(iter(panels.values()))
    pools = results.settings.get("pool_cohorts")
    is_response = analyses["test"].str.startswith("cmh")
    return Section(
        "Outcomes" if is_response.any() else "Survival",
        blocks,
        [
            f"Outcomes were compared {'across' if pools else 'within'} cohorts. "
            f"{methods_text(results, analyses)}{_adjustment(results)} Secondary tests "
            f"are adjusted by the method of Benjamini and Hochberg (1995).{_refit(results)}"
        ],
        [
            "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate. J R Stat Soc B "
            "57:289-300.",
        ],
        endpoint_words.left_out(results),
    )


def methods_text(results: Results, analyses: pd.DataFrame) -> str:
    """How these rows of `deciding` were tested and modelled."""
    tests, said = set(analyses["test"]), []
    if "logrank_permutation" in tests:
        said.append("Survival was compared by the log-rank test, with 10,200 permutations.")
    if "logrank" in set(analyses.loc[analyses["patients"] > 0, "test"]):
        said.append("With delayed entry, the log-rank test is the chi-square approximation.")
    if results.has("cumulative_incidence"):
        said.append(
            "With competing events, cumulative incidence is the Aalen-Johansen estimate"
            + ", compared by Gray's test" * ("gray" in tests)
            + ", and hazard ratios are cause-specific."
        )
    if not all(test.startswith("cmh") for test in tests):
        said.append("Cox models have Efron's ties (lifelines).")
        if not results.has("cumulative_incidence"):
            said.append("Curves are Kaplan-Meier estimates.")
    if any(test.startswith("cmh") for test in tests):
        said.append(response.METHOD)
    for row in analyses.drop_duplicates("endpoint").itertuples():
        if notes := endpoint_words.notes(results, row.cohort, row.endpoint):
            first = notes[0][0].lower() + notes[0][1:]
            said += [f"For {words.endpoint(row.endpoint)}, {first}", *notes[1:]]
    return " ".join(said)


def _adjustment(results: Results) -> str:
    if not (covariates := words.join(results.settings["covariates"])):
        return ""
    text = f" The adjusted model holds {covariates}."
    if len(results.table("covariate_screen", is_imputed=True)):
        text += (
            " Where over 5% of patients lacked one, values were imputed 20 times by predictive "
            "mean matching, given the outcome, and the fits were pooled by Rubin's rules."
        )
    if results.settings["screen_covariates"]:
        text += f" {_SCREENED}"
    return text


def _refit(results: Results) -> str:
    if "training" not in (split := results.summary("held_out")):
        return ""
    return (
        " Since an outcome was upstream of the groups, the whole procedure was refitted on "
        f"{split['training']:,} patients drawn at random, and the other {split['held_out']:,} were "
        "classified and tested."
    )


def analysis_blocks(results: Results, analysis: dict[str, Any]) -> list[Block]:
    """Curves or rates, forest plot and tables for one cohort, endpoint and evidence level."""
    tests = results.table("survival_tests", **analysis)
    decides = deciding(tests).iloc[0]
    if not decides["patients"]:
        return [f"No patient has both a group and follow-up for {analysis['endpoint']}."]
    is_response = decides["test"].startswith("cmh")
    tests = tests[tests["test"].isin(list(_TESTS)) & tests["term"].ne("arm")]
    is_permuted = tests["test"].str.endswith(("_permutation", "_within_cohorts"))
    bounds = tests["p_value"].map(words.permuted_p_text).str.removeprefix("p ")
    is_bound = is_permuted & (tests["p_value"] < words.LEAST_PERMUTED)
    is_bound &= decides["test"].endswith("_permutation")
    tests = tests.assign(p_value=tests["p_value"].astype(object).mask(is_bound, bounds))
    names = dict(_TESTS)
    if len(results.table("cumulative_incidence", **analysis)):
        names |= {n: f"{text}, cause-specific" for n, text in names.items() if "logrank" in n}
    names[decides["test"]] += ": gives the answer"
    notes = endpoint_words.notes(results, analysis["cohort"], analysis["endpoint"])
    blocks: list[Block] = [
        *([" ".join(notes)] if notes else []),
        curves_figure(results, analysis),
        *_forest(results, analysis),
        *_ratios(results, analysis),
        response.rates_listing(results, analysis) if is_response else _summary(results, analysis),
        *alone_and_adjusted(results, analysis),
        listing(
            f"Tests of {words.endpoint(analysis['endpoint'])} between the groups."
            + " A small p for proportional hazards means that a ratio changes over time."
            * (not is_response)
            + _footnote(results, analysis),
            tests.assign(
                test=tests["test"].map(names),
                term=tests["term"].fillna("overall").replace("subtype", results.noun),
            ),
            {
                "test": "Test",
                "term": "Of",
                "statistic": "χ²",
                "df": "df",
                "p_value": "p",
                "fdr": "FDR",
            },
        ),
    ]
    if analysis["evidence"] == "cross_validated":
        blocks.insert(0, "These are the held-out patients of one random split.")
    if len(screen := results.table("covariate_screen", **analysis)):
        headings = {"covariate": "Covariate", "is_kept": "In the model", "reason": "Why not"}
        headings |= {"missing": "Missing", "is_imputed": "Imputed", "p_value": "p"}
        shown = screen.reindex(columns=list(headings))
        caption = f"Covariates of the adjusted model of {words.endpoint(analysis['endpoint'])}."
        blocks.append(listing(caption, shown, headings))
    return blocks


def _footnote(results: Results, analysis: dict[str, Any]) -> str:
    return endpoint_words.footnote(results, analysis["cohort"], analysis["endpoint"])


def _summary(results: Results, analysis: dict[str, Any]) -> Block:
    """Each group's median survival, or with competing events its incidence at round times."""
    summary = results.table("survival_summary", **analysis).sort_values("subtype")
    summary["follow_up"] = summary["follow_up_days"] / words.DAYS_PER_MONTH
    headings = {"subtype": "Group", "patients": "Patients", "events": "Events"}
    name = words.endpoint(analysis["endpoint"])
    if len(curves := results.table("cumulative_incidence", **analysis)):
        caption = (
            f"Cumulative incidence for {name} by group, with 95% intervals. It allows for "
            "competing events. Follow-up is the median, in months."
        )
        columns = {"Competing": curves.groupby("subtype")["competing"].sum()}
        rows = endpoint_words.incidence_at(curves).set_index("subtype")
        for days, own in list(rows.groupby("days"))[-4:]:
            shares = map(words.share_text, own["estimate"], own["lower"], own["upper"])
            columns[f"By {words.months(days)}"] = pd.Series(list(shares), own.index)
        shown = {name: summary["subtype"].map(values) for name, values in columns.items()}
    else:
        caption = (
            f"Kaplan-Meier medians of {name} by group, in months. From and To are the 95% limits; "
            "follow-up is a median too."
        )
        days = {"Median": "median_days", "From": "lower_days", "To": "upper_days"}
        shown = {name: summary[column] / words.DAYS_PER_MONTH for name, column in days.items()}
    headings |= {name: name for name in shown} | {"follow_up": "Follow-up"}
    return listing(caption + _footnote(results, analysis), summary.assign(**shown), headings)


def curves_figure(results: Results, analysis: dict[str, Any]) -> Figure:
    """Survival or incidence curves; of a response, its rates."""
    test, cohort = deciding(results.table("survival_tests", **analysis)).iloc[0], analysis["cohort"]
    name = words.TESTS[test["test"]].partition(" test")[0]
    level = analysis["evidence"].replace("_", "-")
    title = f"{cohort}: {name} {words.test_p_text(test['test'], test['p_value'])} ({level})"
    is_key = bool(test["is_primary"]) and cohort == "discovery"
    if test["test"].startswith("cmh"):
        return response.rates_figure(results, analysis, title, is_key)
    is_stratified = endpoint_words.is_stratified(results, cohort)
    if len(curves := results.table("cumulative_incidence", **analysis)):
        kind = "Cumulative incidence, allowing for competing events,"
        kind += " in all cohorts together, while the test compares within each," * is_stratified
    else:
        curves, kind = results.table("kaplan_meier", **analysis), "Kaplan-Meier curves"
        if is_stratified:
            kind = "As the test compares within cohorts, survival in one shared mix of the cohorts,"
    curves = curves.drop(columns=list(analysis))
    unmatched = sorted(set(curves["subtype"]) - set(results.groups))  # of a held-out refit
    return Figure(
        words.file_name("survival", *analysis.values()),
        f"{kind} with 95% bands; ticks are censored patients. {_thin_start(curves)}"
        + words.evidence_text(analysis["evidence"]),
        draw_curves,
        {
            "curves": curves,
            "colours": results.colours | dict.fromkeys(unmatched, MUTED),
            "title": title,
            "endpoint": analysis["endpoint"],
            "clock": endpoint_words.clock(results, cohort, analysis["endpoint"]),
        },
        curves_size(curves["subtype"].nunique()),
        is_key=is_key,
    )


def _thin_start(curves: pd.DataFrame) -> str:
    """Under delayed entry, one early event among a few patients moves the whole of a curve."""
    curves = curves.sort_values("time_days", ascending=False)
    later = curves.groupby("subtype")["at_risk"].cummax()
    is_thin = (curves["events"] > 0) & (curves["at_risk"] < later.clip(upper=_FEW_AT_RISK))
    if not is_thin.any():
        return ""
    names = words.join(sorted(set(curves.loc[is_thin, "subtype"])))
    return (
        f"In {names}, an event came while under {_FEW_AT_RISK} patients were at risk, before "
        "others entered, so the curve is unreliable from there on: set a later `landmark`. "
    )


def ratios_of(results: Results, **equal: Any) -> tuple[pd.DataFrame, str]:
    """An endpoint's hazard or odds ratios, under the columns of the former; and their name."""
    if len(odds := results.table("odds_ratios", **equal)):
        return odds.rename(columns={"odds_ratio": "hr", "responders": "events"}), "odds ratio"
    has_competing = len(results.table("cumulative_incidence", **equal)) > 0
    return results.table(
        "hazard_ratios", **equal
    ), "cause-specific " * has_competing + "hazard ratio"


def _ratios(results: Results, analysis: dict[str, Any]) -> list[Block]:
    ratios, kind = ratios_of(results, **analysis)
    ratios = ratios[ratios["model"].isin(["unadjusted", "adjusted", "screened"])]
    if not len(ratios):
        return []
    shown = ratios.assign(
        term=ratios["term"].str.replace("^subtype", results.noun, regex=True),
        ratio=[words.ratio_text(row.hr, row.lower, row.upper) for row in ratios.itertuples()],
    )
    caption = f"{words.capital(kind)}s for {words.endpoint(analysis['endpoint'])}, in each model."
    caption += f" {_SCREENED}" * ("screened" in set(ratios["model"])) + _footnote(results, analysis)
    headings = {"model": "Model", "term": "Term", "ratio": "Ratio (95% interval)", "p_value": "p"}
    events = "Responders" if kind == "odds ratio" else "Events"
    return [listing(caption, shown, headings | {"patients": "Patients", "events": events})]


def _forest(results: Results, analysis: dict[str, Any]) -> list[Figure]:
    ratios, kind = ratios_of(results, **analysis)
    model = "adjusted" if ratios["model"].eq("adjusted").any() else "unadjusted"
    ratios = ratios[ratios["model"] == model].reset_index(drop=True)
    if not len(ratios):
        return []
    is_group = ratios["variable"] == "subtype"
    rows = ratios[["hr", "lower", "upper"]].assign(
        label=ratios["term"].str.replace("^subtype", results.noun, regex=True),
        colour=ratios["level"].map(results.colours).where(is_group),
        note=ratios["p_value"].map(words.p_text).where(ratios["hr"].notna()),
    )
    # An unadjusted odds ratio counts only its own two groups.
    is_pairwise = kind == "odds ratio" and model == "unadjusted"
    counts = deciding(results.table("survival_tests", **analysis)) if is_pairwise else ratios
    patients, events = counts.iloc[0][["patients", "events"]]
    noun = "responder" if kind == "odds ratio" else "event"
    caption = (
        f"The {model} {kind}s for {words.endpoint(analysis['endpoint'])} "
        f"({words.counted(patients, events, noun)}); numbers count per unit. "
    )
    if events < 10 * len(ratios):
        caption += f"With under 10 {noun}s for each coefficient, the estimates are unstable. "
    return [
        Figure(
            words.file_name(
                "odds_ratios" if kind == "odds ratio" else "hazard_ratios", *analysis.values()
            ),
            caption + words.evidence_text(analysis["evidence"]),
            draw_forest,
            {"rows": rows, "axis_name": f"{model.capitalize()} {kind}"},
            forest_size(len(rows)),
        )
    ]
