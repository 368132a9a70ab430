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
    "logrank_permutation": "Log-rank, by permutation: gives the answer",
    "logrank_within_cohorts": "Log-rank within cohorts, by permutation",
    "logrank": "Log-rank, chi-square approximation",
    "logrank_pairwise": "Log-rank, two groups",
    "likelihood_ratio": "Cox likelihood ratio",
    "proportional_hazards": "Proportional hazards",
    "heterogeneity": "Heterogeneity between cohorts",
}
_SCREENED = (
    "The screened model keeps only the covariates with p < 0.05, as the lung cancer paper behind "
    "the consensus preset did. It can drop a confounder, so no answer rests on it."
)


def section(results: Results) -> Section | None:
    analyses = results.table("survival_tests", cohort="discovery", test="logrank")
    if not len(analyses):
        return None
    panels = {}
    for row in analyses.itertuples():
        analysis = {"cohort": "discovery", "endpoint": row.endpoint, "evidence": row.evidence}
        label = words.endpoint(row.endpoint) + f", {row.evidence}" * (row.evidence != "blind")
        panels[label.replace("_validated", "-validated")] = analysis_blocks(results, analysis)
    blocks: list[Block] = [Tabs(panels)] if len(panels) > 1 else next(iter(panels.values()))
    pools = results.settings.get("pool_cohorts")
    return Section(
        "Survival",
        blocks,
        [
            f"Survival was compared {'across' if pools else 'within'} cohorts by the log-rank "
            "test, with 10,200 permutations, and by Cox models with Efron's ties."
            f"{_adjustment(results)} Endpoints after the first are adjusted by the method of "
            f"Benjamini and Hochberg (1995).{_refit(results)}"
        ],
        [
            "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate. J R Stat Soc B "
            "57:289-300.",
        ],
    )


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
    """Curves, forest plot and tables for one cohort, endpoint and evidence level."""
    curves = results.table("kaplan_meier", **analysis)
    if not len(curves):
        return [f"No patient has both a group and follow-up for {analysis['endpoint']}."]
    tests = results.table("survival_tests", **analysis)
    tests = tests[tests["test"].isin(list(_TESTS)) & tests["term"].ne("arm")]
    is_permuted = tests["test"].isin(["logrank_permutation", "logrank_within_cohorts"])
    bounds = tests["p_value"].map(words.permuted_p_text).str.removeprefix("p ")
    is_bound = is_permuted & (tests["p_value"] < words.LEAST_PERMUTED)
    tests = tests.assign(p_value=tests["p_value"].astype(object).mask(is_bound, bounds))
    summary = results.table("survival_summary", **analysis)
    months = {
        n.replace("days", "months"): summary[n] / words.DAYS_PER_MONTH
        for n in summary
        if "days" in n
    }
    blocks: list[Block] = [
        curves_figure(results, analysis),
        *_forest(results, analysis),
        *_ratios(results, analysis),
        listing(
            "Median survival by those curves, with its 95% interval, and follow-up, in months.",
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
        headings = {"covariate": "Covariate", "is_kept": "In the model", "reason": "Why not"}
        headings |= {"missing": "Missing", "is_imputed": "Imputed", "p_value": "p"}
        shown = screen.reindex(columns=list(headings))
        blocks.append(listing("Covariates of the adjusted model.", shown, headings))
    return blocks


def curves_figure(results: Results, analysis: dict[str, Any]) -> Figure:
    curves = results.table("kaplan_meier", **analysis).drop(columns=list(analysis))
    test = results.table("survival_tests", test="logrank_permutation", **analysis).iloc[0]
    role = {"discovery": "discovery", "pooled": "validation"}.get(analysis["cohort"])
    is_pooled = role == "discovery" and results.settings.get("pool_cohorts", True)
    kind = "Kaplan-Meier curves"
    if len(results.table("study_cohorts", role=role)) > 1 and not is_pooled:
        kind = "As the test compares within cohorts, survival in one shared mix of the cohorts,"
    level = analysis["evidence"].replace("_", "-")
    title = f"{analysis['cohort']}: log-rank {words.permuted_p_text(test['p_value'])} ({level})"
    unmatched = sorted(set(curves["subtype"]) - set(results.groups))  # of a held-out refit
    return Figure(
        words.file_name("survival", *analysis.values()),
        f"{kind} with 95% bands; ticks are censored patients. "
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


def _ratios(results: Results, analysis: dict[str, Any]) -> list[Block]:
    ratios = results.table("hazard_ratios", **analysis)
    ratios = ratios[ratios["model"].isin(["unadjusted", "adjusted", "screened"])]
    if not len(ratios):
        return []
    shown = ratios.assign(
        term=ratios["term"].str.replace("^subtype", results.noun, regex=True),
        ratio=[words.ratio_text(row.hr, row.lower, row.upper) for row in ratios.itertuples()],
    )
    caption = "Hazard ratios in each model." + f" {_SCREENED}" * (
        "screened" in set(ratios["model"])
    )
    headings = {"model": "Model", "term": "Term", "ratio": "Ratio (95% interval)", "p_value": "p"}
    return [listing(caption, shown, headings | {"patients": "Patients", "events": "Events"})]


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
    caption = (
        f"The {ratios['model'][0]} Cox model of {words.endpoint(analysis['endpoint'])} "
        f"({words.counted(patients, events)}); numbers count per unit. "
    )
    if events < 10 * len(ratios):
        caption += "With under 10 events for each coefficient, the estimates are unstable. "
    return [
        Figure(
            words.file_name("hazard_ratios", *analysis.values()),
            caption + words.evidence_text(analysis["evidence"]),
            draw_forest,
            {"rows": rows, "axis_name": f"{ratios['model'][0].capitalize()} hazard ratio"},
            forest_size(len(rows)),
        )
    ]
