"""The survival tables of a grouping, for discovery and for other cohorts alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.follow_up import FollowUp
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.survival.covariates import Model, adjust
from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.kaplan_meier import survival_curves, survival_summary
from subtype_assets.methods.survival.logrank import logrank, pairwise_logrank, permutation_logrank
from subtype_assets.methods.survival.outcome import Outcome, code_groups
from subtype_assets.methods.survival.standardised import standardised_curves
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.tables import EVIDENCE
from subtype_assets.store.tables import AMOUNT, COUNT, FLAG, GROUP, SHARE, TEXT, Table

ANALYSIS = {"cohort": TEXT, "endpoint": TEXT, "evidence": EVIDENCE}

SURVIVAL_TESTS = Table(
    "survival_tests",
    "A test on one endpoint. Only a primary test gives a headline; `fdr` adjusts the others of "
    "its kind.",
    ANALYSIS
    | {
        "test": TEXT,
        "term": GROUP.optional,
        "statistic": AMOUNT.optional,
        "df": COUNT.optional,
        "p_value": SHARE.optional,
        "fdr": SHARE.optional,
        "is_primary": FLAG,
        "patients": COUNT,
        "events": COUNT,
    },
)
HAZARD_RATIOS = Table(
    "hazard_ratios",
    "A coefficient of a Cox model, with its 95% interval; empty where it cannot be estimated.",
    ANALYSIS
    | {
        "model": TEXT,
        "term": GROUP,
        "variable": TEXT,
        "level": GROUP.optional,
        "reference": GROUP.optional,
        "hr": AMOUNT.optional,
        "lower": AMOUNT.optional,
        "upper": AMOUNT.optional,
        "p_value": SHARE.optional,
        "patients": COUNT,
        "events": COUNT,
    },
)
KAPLAN_MEIER = Table(
    "kaplan_meier",
    "A step of a subtype's survival curve, with the number at risk just before it. Where cohorts "
    "are compared apart, each subtype's curve is for the same mix of them.",
    ANALYSIS
    | {
        "subtype": GROUP,
        "time_days": AMOUNT,
        "at_risk": COUNT,
        "events": COUNT,
        "censored": COUNT,
        "survival": SHARE,
        "lower": SHARE.optional,
        "upper": SHARE.optional,
    },
)
SURVIVAL_SUMMARY = Table(
    "survival_summary",
    "A subtype's follow-up and median survival, with its 95% interval.",
    ANALYSIS
    | {
        "subtype": GROUP,
        "patients": COUNT,
        "events": COUNT,
        "expected_events": AMOUNT,
        "median_days": AMOUNT.optional,
        "lower_days": AMOUNT.optional,
        "upper_days": AMOUNT.optional,
        "follow_up_days": AMOUNT.optional,
    },
)
COVARIATE_SCREEN = Table(
    "covariate_screen",
    "A covariate: whether the adjusted model holds it, its missing values, and whether it is "
    "significant there, which the screened model asks.",
    ANALYSIS
    | {"covariate": TEXT, "is_kept": FLAG, "p_value": SHARE.optional, "reason": TEXT.optional}
    | {"passes_screen": FLAG, "missing": COUNT, "is_imputed": FLAG},
)

_SUBTYPE = "subtype"
_IN_DAYS = {
    "group": _SUBTYPE,
    "median": "median_days",
    "lower": "lower_days",
    "upper": "upper_days",
    "median_follow_up": "follow_up_days",
}


class SurvivalTables:
    """Collects analyses, each of one cohort and endpoint, into the five tables.

    Hazard ratios are against the first group of `order` that is present; else, the largest.
    """

    def __init__(self, seed: int, screen: bool = True, order: Sequence[str] = ()) -> None:
        self._order = order
        self._seed = seed
        self._screen = screen
        every = (SURVIVAL_TESTS, HAZARD_RATIOS, KAPLAN_MEIER, SURVIVAL_SUMMARY, COVARIATE_SCREEN)
        self._rows: dict[Table, list[dict[str, Any]]] = {table: [] for table in every}

    def add(
        self,
        cohort: str,
        endpoint: str,
        evidence: str,
        follow_up: FollowUp,
        groups: Groups,
        covariates: pd.DataFrame,
        is_primary: bool,
    ) -> None:
        """Analyse the patients who have both a group and follow-up."""
        used = follow_up.known & (groups.labels >= 0)
        outcome, names = follow_up.take(used).outcome, groups.named()[used]
        analysis = {"cohort": cohort, "endpoint": endpoint, "evidence": evidence}
        counted = analysis | {"patients": len(outcome), "events": outcome.events}
        if not len(outcome):
            self.add_tests([{"test": "logrank", "is_primary": is_primary}], **counted)
            return
        test = logrank(outcome, names)
        permuted = permutation_logrank(outcome, names, self._seed)
        overall = [
            {
                "test": "logrank",
                "statistic": test.statistic,
                "df": test.df,
                "p_value": test.p_value,
            },
            {"test": "logrank_permutation", "p_value": permuted.p_value},
        ]
        self.add_tests(overall, is_primary=is_primary, **counted)
        within = outcome.stratified_by(groups.patients["cohort"][used])
        if within.strata.max() > outcome.strata.max():
            p_value = permutation_logrank(within, names, self._seed).p_value
            ranked, levels = logrank(within, names), code_groups(names)[0]
            excess = pd.Series(ranked.observed, levels) / ranked.expected
            ends = f"{excess.idxmax()} vs {excess.idxmin()}" if pd.notna(p_value) else None
            row = {"test": "logrank_within_cohorts", "term": ends, "p_value": p_value}
            self.add_tests([row], **counted)
        curves = survival_curves(outcome, names, standardised_curves)
        self._add(
            KAPLAN_MEIER, curves.rename(columns={"group": _SUBTYPE, "time": "time_days"}), analysis
        )
        summary = survival_summary(outcome, names, standardised_curves)
        summary = summary.assign(expected_events=test.expected)
        self._add(SURVIVAL_SUMMARY, summary.rename(columns=_IN_DAYS), analysis)
        if len(summary) > 1:
            pairs = pairwise_logrank(outcome, names)
            pairs["term"] = pairs["other"] + " vs " + pairs["group"]
            self.add_tests(pairs, test="logrank_pairwise", **counted)
            self._add_models(outcome, names, covariates[used].reset_index(drop=True), analysis)

    def add_tests(self, tests: Any, **fixed: Any) -> None:
        """Rows of SURVIVAL_TESTS, as a frame or dicts, with the columns that they all share."""
        blank = dict.fromkeys(SURVIVAL_TESTS.columns) | {"is_primary": False}
        rows = pd.DataFrame(tests).to_dict("records")
        self._rows[SURVIVAL_TESTS] += [blank | row | fixed for row in rows]

    def add_ratios(self, ratios: pd.DataFrame, **fixed: Any) -> None:
        """Rows of HAZARD_RATIOS from a model's `hazard_ratios`."""
        terms = [
            row.term if pd.isna(row.level) else f"{row.term} {row.level} vs {row.reference}"
            for row in ratios.itertuples()
        ]
        self._add(HAZARD_RATIOS, ratios.assign(variable=ratios["term"], term=terms), fixed)

    def tables(self) -> dict[Table, pd.DataFrame]:
        frames = {t: pd.DataFrame(rows, columns=list(t.columns)) for t, rows in self._rows.items()}
        tests = frames[SURVIVAL_TESTS].astype({"p_value": float, "fdr": float, "is_primary": bool})
        for _, family in tests.groupby(["test", "evidence"]):
            adjusted = benjamini_hochberg(family["p_value"].to_numpy())
            tests.loc[family.index, "fdr"] = np.where(family["is_primary"], np.nan, adjusted)
        return frames | {SURVIVAL_TESTS: tests}

    def summary(self) -> dict[str, Any]:
        """The test that gives the headline, for Dagster's UI."""
        primary = [row for row in self._rows[SURVIVAL_TESTS] if row["is_primary"]]
        test = primary[-1] if primary else {}
        return {name: test.get(name) for name in ("p_value", "evidence", "patients", "events")}

    def _add(self, table: Table, frame: pd.DataFrame, fixed: dict[str, Any]) -> None:
        self._rows[table] += frame.assign(**fixed).to_dict("records")

    def _add_models(
        self, outcome: Outcome, names: Any, covariates: pd.DataFrame, analysis: dict[str, str]
    ) -> None:
        table = covariates.rename(columns={_SUBTYPE: f"{_SUBTYPE} (clinical)"})
        table.insert(0, _SUBTYPE, names)
        first = next((name for name in self._order if name in names[outcome.event]), None)
        unadjusted = fit_cox(outcome, table[[_SUBTYPE]], {_SUBTYPE: first})
        models: dict[str, Model] = {"unadjusted": unadjusted}
        if covariates.shape[1]:
            references = {_SUBTYPE: unadjusted.hazard_ratios["reference"][0]}
            found = adjust(outcome, table, [_SUBTYPE], references, self._seed)
            models["adjusted"] = found.adjusted
            models |= {"screened": found.screened} if self._screen else {}
            self._add(COVARIATE_SCREEN, found.decisions, analysis)
        for name, model in models.items():
            self.add_ratios(model.hazard_ratios, model=name, **analysis)
        last = models.get("adjusted", unadjusted)
        counted = analysis | {"patients": last.patients, "events": last.events}
        self.add_tests(last.term_tests, test="likelihood_ratio", **counted)
        self.add_tests(last.proportional_hazards, test="proportional_hazards", **counted)
