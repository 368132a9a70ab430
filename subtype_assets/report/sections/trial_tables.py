"""The tables of one trial, or of the pool, in the treatment section."""

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.blocks import Listing, listing
from subtype_assets.report.findings.treatment import period_text
from subtype_assets.report.results import Results
from subtype_assets.report.sections.arm_tables import arm_listings

_ANALYSIS = {"endpoint": "Endpoint", "evidence": "Evidence"}
_COUNTS = {"patients": "Patients", "events": "Events"}
_ADJUSTED = {"p_value": "p", "fdr": "FDR"}
_MODELS = ["treatment", "treatment_in_subtype", "interaction"]
_MODELS += [f"{model}_adjusted" for model in _MODELS]
_TESTS = {
    "treatment_logrank": "Arms, by stratified log-rank",
    "treatment_gray": "Arms' cumulative incidence, by Gray's test",
    "treatment_cmh": "Arms, by Cochran-Mantel-Haenszel",
    "interaction_adjusted": "Treatment by group, adjusted for the covariates",
    "interaction_beyond_marker": "Treatment by group, beyond ",
    "interaction_rmst": "Treatment by group, in restricted means",
    "evaluable_cmh": "Evaluable against not, within arms, by Cochran-Mantel-Haenszel",
    "treatment_heterogeneity": "Treatment by trial",
    "subtype_within_arms": "Groups within arms, by stratified log-rank",
    "evaluable_logrank": "Evaluable against not, within arms, by stratified log-rank",
    "evaluable_interaction": "Treatment by being evaluable",
}
_RESPONSE_TESTS = {"interaction": "Treatment by group", "subtype": "Groups", "treatment": "Arms"}


def trial_listings(results: Results, cohort: str) -> list[Listing]:
    makers = {
        "hazard_ratios": _ratios,
        "survival_tests": _tests,
        "restricted_means": _restricted,
        "period_effects": _periods,
        "benefit_tests": _benefit_tests,
        "performance": _auc,
        "subgroup_effects": _subgroups,
        "subgroup_responses": _subgroup_responses,
        "baseline_table": _baseline,
    }
    found = {make: results.table(name, cohort=cohort) for name, make in makers.items()}
    made = [make(_spelled(rows)) for make, rows in found.items() if len(rows)]
    others = [_without_blanks(table) for table in made if len(table.frame)]
    return [*arm_listings(results, cohort), *others]


def _spelled(rows: pd.DataFrame) -> pd.DataFrame:
    marks = {"evidence": "-", "measure": " "}
    return rows.assign(**{n: rows[n].str.replace("_", m) for n, m in marks.items() if n in rows})


def _without_blanks(table: Listing) -> Listing:
    return Listing(table.caption, table.frame.dropna(axis=1, how="all"))


def _intervals(rows: pd.DataFrame, estimate: str, unit: float = 1) -> list[str]:
    values = rows[[estimate, "lower", "upper"]].to_numpy(float) / unit
    return [words.ratio_text(*row).replace(" ", "\xa0") for row in values]


def _ratios(rows: pd.DataFrame) -> Listing:
    rows = rows[rows["model"].isin(_MODELS)]
    return listing(
        "Hazard ratios of treatment, overall and by group, with 95% intervals. Overall is in all "
        "patients, with a group or without; after a colon is one group's ratio over another's. An "
        "adjusted ratio allows for the covariates. Under competing events the ratios are "
        "cause-specific.",
        rows.assign(text=_intervals(rows, "hr")),
        _ANALYSIS | {"term": "Comparison", "text": "Hazard ratio"} | _COUNTS,
    )


def _tests(rows: pd.DataFrame) -> Listing:
    rows = rows[rows["test"].isin(list(_TESTS))]
    return listing(
        "Secondary tests of arms and groups. The FDR is over all trials and endpoints.",
        rows.assign(test=rows["test"].map(_TESTS) + rows["term"].fillna("")),
        _ANALYSIS | {"test": "Test", "statistic": "χ²", "df": "df"} | _ADJUSTED | _COUNTS,
    )


def _restricted(rows: pd.DataFrame) -> Listing:
    months = rows[["horizon_days", "rmst", "reference_rmst"]] / words.DAYS_PER_MONTH
    return listing(
        "Restricted mean survival in months, by arm and by group. First and Second are the time "
        "without the event, up to the horizon, of the two that are compared; their difference has "
        "its 95% interval. It does not assume proportional hazards.",
        rows.assign(
            **months,
            pair=rows["level"] + " vs " + rows["reference"],
            subtype=rows["subtype"].fillna("all"),
            text=_intervals(rows, "difference", words.DAYS_PER_MONTH),
        ),
        _ANALYSIS
        | {"pair": "Comparison", "subtype": "In", "horizon_days": "Horizon", "rmst": "First"}
        | {"reference_rmst": "Second", "text": "Difference"},
    )


def _periods(rows: pd.DataFrame) -> Listing:
    return listing(
        "Hazard ratios of treatment in each period, with 95% intervals. A later period compares "
        "those who reached it, who are no longer as randomised.",
        rows.assign(
            pair=rows["level"] + " vs " + rows["reference"],
            subtype=rows["subtype"].fillna("all"),
            period=[period_text(*days) for days in rows[["from_days", "to_days"]].to_numpy(float)],
            text=_intervals(rows, "hr"),
        ),
        _ANALYSIS
        | {"pair": "Comparison", "subtype": "In", "period": "Period", "text": "Hazard ratio"}
        | _COUNTS,
    )


def _benefit_tests(rows: pd.DataFrame) -> Listing:
    return listing(
        "Logistic models of benefit and response. Groups and arms are adjusted for each other.",
        rows.assign(test=rows["test"].map(_RESPONSE_TESTS)),
        {"measure": "Measure", "evidence": "Evidence", "test": "Test", "statistic": "χ²"}
        | {"df": "df"}
        | _ADJUSTED,
    )


def _auc(rows: pd.DataFrame) -> Listing:
    rows = rows[(rows["metric"] == "auc") & (rows["model"] == "trial_groups")]
    return listing(
        "Time-dependent AUC of the groups, over all arms. Their order of risk is discovery's or, "
        "if cross-validated, that in the other half of the patients.",
        rows.assign(
            horizon=rows["horizon"] / words.DAYS_PER_MONTH, text=_intervals(rows, "estimate")
        ),
        _ANALYSIS | {"horizon": "Months", "text": "AUC"},
    )


def _subgroups(rows: pd.DataFrame) -> Listing:
    rows = rows.dropna(subset="variable")
    return listing(
        "Hazard ratios in subgroups, with 95% intervals. The p-value is that of the variable's "
        "interaction with the comparison.",
        rows.assign(pair=rows["level"] + " vs " + rows["reference"], text=_intervals(rows, "hr")),
        _ANALYSIS
        | {"pair": "Comparison", "variable": "Variable", "subgroup": "Subgroup"}
        | {"text": "Hazard ratio", "events": "Events"}
        | _ADJUSTED,
    )


def _subgroup_responses(rows: pd.DataFrame) -> Listing:
    pairs = rows["level"] + " vs " + rows["reference"]
    return listing(
        "Odds ratios of response in subgroups, with 95% intervals. The p-value is that of the "
        "variable's interaction with treatment.",
        rows.assign(pair=pairs, text=_intervals(rows, "odds_ratio")),
        _ANALYSIS
        | {"pair": "Comparison", "variable": "Variable", "subgroup": "Subgroup"}
        | {"text": "Odds ratio", "responders": "Responders", "patients": "Patients"}
        | _ADJUSTED,
    )


def _baseline(rows: pd.DataFrame) -> Listing:
    cells = [
        f"{words.number(r.median)} ({words.number(r.lower)} to {words.number(r.upper)})"
        if pd.isna(r.level)
        else f"{r.observed:,.0f} ({r.observed / r.patients:.0%})"
        for r in rows.itertuples()
    ]
    rows = rows.assign(cell=cells, level=rows["level"].fillna("median (quartiles)"))
    wide = rows.pivot(index=["variable", "level"], columns="subtype", values="cell")
    tests = rows.groupby("variable")[list(_ADJUSTED)].first()
    wide = wide.add_prefix("Group ").join(tests).reset_index()
    return Listing(
        "Baseline variables by group, over all arms, among patients for whom each is known.",
        wide.rename(columns={"variable": "Variable", "level": "Level"} | _ADJUSTED),
    )
