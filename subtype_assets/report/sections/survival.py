"""Survival by subtype in discovery. Other sections use its blocks for other cohorts."""

from typing import Any

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Section, Tabs, listing
from subtype_assets.report.figures.survival import (
    curves_size,
    draw_curves,
    draw_forest,
    forest_size,
)
from subtype_assets.report.palette import MUTED
from subtype_assets.report.results import Results

_TESTS = {
    "logrank": "Log-rank",
    "logrank_permutation": "Log-rank, by permutation",
    "logrank_pairwise": "Log-rank, two groups",
    "likelihood_ratio": "Cox likelihood ratio",
    "proportional_hazards": "Proportional hazards",
    "heterogeneity": "Heterogeneity between cohorts",
}


def section(results: Results) -> Section | None:
    analyses = results.table("survival_tests", cohort="discovery", test="logrank")
    if not len(analyses):
        return None
    panels = {}
    for row in analyses.itertuples():
        analysis = {"cohort": "discovery", "endpoint": row.endpoint, "evidence": row.evidence}
        label = row.endpoint if row.evidence == "blind" else f"{row.endpoint}, {row.evidence}"
        panels[label.replace("_validated", "-validated")] = analysis_blocks(results, analysis)
    blocks: list[Block] = [Tabs(panels)] if len(panels) > 1 else next(iter(panels.values()))
    screened = "those with p < 0.05 in the full model were kept"
    covariates = words.join(results.settings["covariates"])
    adjusted = f" Candidate covariates were {covariates}; " + (
        f"{screened}." if results.settings["screen_covariates"] else "all were kept."
    )
    return Section(
        "Survival",
        blocks,
        [
            "Survival was compared by the log-rank test within cohorts that were collected apart, "
            "asymptotically and by "
            "10,000 permutations, and by Cox models with Efron's ties."
            f"{adjusted if covariates else ''} Endpoints after the first "
            "are adjusted by the method of Benjamini and Hochberg (1995)." + _refit(results)
        ],
        [
            "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate. J R Stat Soc B "
            "57:289-300.",
        ],
    )


def _refit(results: Results) -> str:
    if "training" not in (split := results.summary("held_out")):
        return ""
    return (
        " Since an outcome was upstream of the groups, the whole procedure was refitted on "
        f"{split['training']:,} patients drawn at random, and the other {split['held_out']:,} were "
        "classified and tested."
    )


def analysis_blocks(results: Results, analysis: dict[str, Any]) -> list[Block]:
    """Curves, forest plot and tables for one cohort, endpoint and evidence level."""
    curves = results.table("kaplan_meier", **analysis)
    if not len(curves):
        return [f"No patient has both a group and follow-up for {analysis['endpoint']}."]
    tests = results.table("survival_tests", **analysis)
    tests = tests[tests["test"].isin(list(_TESTS))]
    summary = results.table("survival_summary", **analysis)
    months = {
        n.replace("days", "months"): summary[n] / words.DAYS_PER_MONTH
        for n in summary
        if "days" in n
    }
    blocks: list[Block] = [
        curves_figure(results, analysis),
        *_forest(results, analysis),
        listing(
            "Median survival, with its 95% interval, and median follow-up, in months.",
            summary.assign(**months).sort_values("subtype"),
            {
                "subtype": "Group",
                "patients": "Patients",
                "events": "Events",
                "median_months": "Median",
                "lower_months": "From",
                "upper_months": "To",
                "follow_up_months": "Follow-up",
            },
        ),
        listing(
            "All tests. A small p for proportional hazards means that a ratio changes over time.",
            tests.assign(
                test=tests["test"].map(_TESTS),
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
        headings = {
            "covariate": "Covariate",
            "is_kept": "Kept",
            "p_value": "p",
            "reason": "Why not",
        }
        blocks.append(listing("Covariates of the adjusted model.", screen, headings))
    return blocks


def curves_figure(results: Results, analysis: dict[str, Any]) -> Figure:
    curves = results.table("kaplan_meier", **analysis).drop(columns=list(analysis))
    test = results.table("survival_tests", test="logrank", **analysis).iloc[0]
    level = analysis["evidence"].replace("_", "-")
    title = f"{analysis['cohort']}: log-rank {words.p_text(test['p_value'])} ({level})"
    unmatched = sorted(set(curves["subtype"]) - set(results.groups))  # of a held-out refit
    return Figure(
        words.file_name("survival", *analysis.values()),
        "Kaplan-Meier curves with 95% bands; ticks are censored patients. "
        + words.evidence_text(analysis["evidence"]),
        draw_curves,
        {
            "curves": curves,
            "colours": results.colours | dict.fromkeys(unmatched, MUTED),
            "title": title,
            "endpoint": analysis["endpoint"],
        },
        curves_size(curves["subtype"].nunique()),
        is_key=bool(test["is_primary"]) and analysis["cohort"] == "discovery",
    )


def _forest(results: Results, analysis: dict[str, Any]) -> list[Figure]:
    adjusted = results.table("hazard_ratios", model="adjusted", **analysis)
    ratios = (
        adjusted
        if len(adjusted)
        else results.table("hazard_ratios", model="unadjusted", **analysis)
    )
    if not len(ratios):
        return []
    is_group = ratios["variable"] == "subtype"
    rows = ratios[["hr", "lower", "upper"]].assign(
        label=ratios["term"].str.replace("^subtype", results.noun, regex=True),
        colour=ratios["level"].map(results.colours).where(is_group),
        note=ratios["p_value"].map(words.p_text).where(ratios["hr"].notna()),
    )
    patients, events = ratios.loc[0, ["patients", "events"]]
    caption = f"Cox model on {patients:,} patients with {events:,} events; numbers count per unit. "
    if events < 10 * len(ratios):
        caption += "With under 10 events for each coefficient, the estimates are unstable. "
    return [
        Figure(
            words.file_name("hazard_ratios", *analysis.values()),
            caption + words.evidence_text(analysis["evidence"]),
            draw_forest,
            {"rows": rows, "axis_name": "Hazard ratio"},
            forest_size(len(rows)),
        )
    ]
