"""The outcome tables of a grouping, for discovery and for other cohorts alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.follow_up import FollowUp, Responses
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.survival.comparison import GroupTest, deciding
from subtype_assets.methods.survival.covariates import adjust
from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.incidence import incidence_curves
from subtype_assets.methods.survival.kaplan_meier import (
    median_follow_up,
    survival_curves,
    survival_summary,
)
from subtype_assets.methods.survival.logrank import logrank, pairwise_logrank
from subtype_assets.methods.survival.outcome import Outcome, code_groups, split_by_group
from subtype_assets.methods.survival.response import response_contrasts, response_rates
from subtype_assets.methods.survival.standardised import standardised_curves
from subtype_assets.methods.survival.terms import encode
from subtype_assets.methods.survival.univariable import univariable_ratios
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.outcomes.response_tables import (
    ODDS_RATIOS,
    RESPONSE_DIFFERENCES,
    RESPONSE_RATES,
)
from subtype_assets.steps.tables import ANALYSIS
from subtype_assets.store.step import Inputs
from subtype_assets.store.tables import AMOUNT, COUNT, FLAG, GROUP, SHARE, TEXT, Table

SURVIVAL_TESTS = Table(
    "survival_tests",
    "A test on one endpoint. Only a primary test gives a headline; `fdr` adjusts the others of "
    "its kind. Of a response, the events are the responders.",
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
    "A coefficient of a Cox model, with its 95% interval; empty where it cannot be estimated. "
    "With competing events the ratio is cause-specific.",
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
CUMULATIVE_INCIDENCE = Table(
    "cumulative_incidence",
    "A step of a subtype's chance of having had the event, where other events compete with it.",
    ANALYSIS
    | {"subtype": GROUP, "time_days": AMOUNT}
    | dict.fromkeys(("at_risk", "events", "competing", "censored"), COUNT)
    | {"estimate": SHARE, "lower": SHARE.optional, "upper": SHARE.optional},
)
SURVIVAL_SUMMARY = Table(
    "survival_summary",
    "A subtype's follow-up and median survival, with its 95% interval. With competing events "
    "there is no median.",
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
    """Collects analyses, each of one cohort and endpoint, into tables.

    Ratios are against the first group of `order` that is present; else, the largest.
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
        is_response = isinstance(follow_up, Responses)
        test = GroupTest.suiting(outcome, is_response)
        if not len(outcome):
            self.add_tests([{"test": test.family, "is_primary": is_primary}], **counted)
            return
        whole = test.chi_square(outcome, names)
        self.add_tests([vars(whole)], test=test.family, is_primary=is_primary, **counted)
        if test.is_permuted:
            p_value = test.p_value(outcome, names, self._seed)
            self.add_tests(
                [{"test": test.name, "p_value": p_value}], is_primary=is_primary, **counted
            )
        if test.family == "gray":
            self.add_tests([vars(logrank(outcome, names))], test="logrank", **counted)
        within = outcome.stratified_by(groups.patients["cohort"][used])
        if within.strata.max() > outcome.strata.max():
            self.add_tests([self._within_cohorts(test, within, names)], **counted)
        if is_response:
            rates = response_rates(outcome.event, names).rename(columns={"group": _SUBTYPE})
            self._add(RESPONSE_RATES, rates.assign(expected_responders=whole.expected), analysis)
        else:
            self._add_curves(outcome, names, whole.expected, analysis)
        if len(whole.expected) > 1:
            pairs = pairwise_logrank(outcome, names, test.chi_square)
            pairs["term"] = pairs["other"] + " vs " + pairs["group"]
            self.add_tests(pairs, test=f"{test.family}_pairwise", **counted)
            table = covariates[used].rename(columns={_SUBTYPE: f"{_SUBTYPE} (clinical)"})
            table = table.reset_index(drop=True)
            table.insert(0, _SUBTYPE, names)
            (self._add_odds if is_response else self._add_hazards)(outcome, table, analysis)

    def add_tests(self, tests: Any, **fixed: Any) -> None:
        """Rows of SURVIVAL_TESTS, as a frame or dicts, with the columns that they all share."""
        blank = dict.fromkeys(SURVIVAL_TESTS.columns) | {"is_primary": False}
        rows = pd.DataFrame(tests).to_dict("records")
        self._rows[SURVIVAL_TESTS] += [blank | row | fixed for row in rows]

    def add_ratios(self, ratios: pd.DataFrame, **fixed: Any) -> None:
        """Rows of HAZARD_RATIOS from a model's `hazard_ratios`, or the same of odds ratios."""
        terms = [
            row.term if pd.isna(row.level) else f"{row.term} {row.level} vs {row.reference}"
            for row in ratios.itertuples()
        ]
        table = ODDS_RATIOS if "odds_ratio" in ratios else HAZARD_RATIOS
        self._add(table, ratios.assign(variable=ratios["term"], term=terms), fixed)

    def tables(self) -> dict[Table, pd.DataFrame]:
        frames = {t: pd.DataFrame(rows, columns=list(t.columns)) for t, rows in self._rows.items()}
        tests = frames[SURVIVAL_TESTS].astype({"p_value": float, "fdr": float, "is_primary": bool})
        # The tests that decide are one family, whatever the kinds of their endpoints.
        kinds = tests["test"].mask(tests.index.isin(deciding(tests).index), "")
        for _, family in tests.groupby([kinds, "evidence"]):
            adjusted = benjamini_hochberg(family["p_value"].to_numpy())
            tests.loc[family.index, "fdr"] = np.where(family["is_primary"], np.nan, adjusted)
        return frames | {SURVIVAL_TESTS: tests}

    def summary(self) -> dict[str, Any]:
        """The test that gives the headline, for Dagster's UI."""
        primary = [row for row in self._rows[SURVIVAL_TESTS] if row["is_primary"]]
        test = primary[-1] if primary else {}
        return {name: test.get(name) for name in ("p_value", "evidence", "patients", "events")}

    def _add(self, table: Table, frame: pd.DataFrame, fixed: dict[str, Any]) -> None:
        self._rows.setdefault(table, []).extend(frame.assign(**fixed).to_dict("records"))

    def _within_cohorts(self, test: GroupTest, outcome: Outcome, names: Any) -> dict[str, Any]:
        """Its term names the groups with the most and the fewest events for those expected."""
        p_value, ranked = test.p_value(outcome, names, self._seed), test.chi_square(outcome, names)
        excess = pd.Series(ranked.observed, code_groups(names)[0]) / ranked.expected
        ends = f"{excess.idxmax()} vs {excess.idxmin()}" if pd.notna(p_value) else None
        return {"test": f"{test.family}_within_cohorts", "term": ends, "p_value": p_value}

    def _add_curves(
        self, outcome: Outcome, names: Any, expected: Any, analysis: dict[str, str]
    ) -> None:
        if outcome.has_competing:
            table, curves = CUMULATIVE_INCIDENCE, incidence_curves(outcome, names)
            rows = [
                (name, len(part), part.events, median_follow_up(part))
                for name, part in split_by_group(outcome, names).items()
            ]
            summary = pd.DataFrame(rows, columns=["group", "patients", "events", "follow_up_days"])
        else:
            table, curves = KAPLAN_MEIER, survival_curves(outcome, names, standardised_curves)
            summary = survival_summary(outcome, names, standardised_curves)
        self._add(table, curves.rename(columns={"group": _SUBTYPE, "time": "time_days"}), analysis)
        summary = summary.assign(expected_events=expected).rename(columns=_IN_DAYS)
        self._add(SURVIVAL_SUMMARY, summary, analysis)

    def _reference(self, outcome: Outcome, table: pd.DataFrame) -> str | None:
        with_events = set(table[_SUBTYPE][outcome.event])
        first = next((name for name in self._order if name in with_events), None)
        return encode(table[_SUBTYPE], outcome.event, first).reference

    def _add_hazards(self, outcome: Outcome, table: pd.DataFrame, analysis: dict[str, str]) -> None:
        references = {_SUBTYPE: self._reference(outcome, table)}
        models: dict[str, Any] = {"unadjusted": fit_cox(outcome, table[[_SUBTYPE]], references)}
        if table.shape[1] > 1:
            found = adjust(outcome, table, [_SUBTYPE], references, self._seed)
            models["adjusted"] = found.adjusted
            models |= {"screened": found.screened} if self._screen else {}
            self._add(COVARIATE_SCREEN, found.decisions, analysis)
            alone = univariable_ratios(outcome, table.iloc[:, 1:], models["adjusted"].hazard_ratios)
            self.add_ratios(alone, model="univariable", **analysis)
        for name, model in models.items():
            self.add_ratios(model.hazard_ratios, model=name, **analysis)
        last = models.get("adjusted", models["unadjusted"])
        counted = analysis | {"patients": last.patients, "events": last.events}
        self.add_tests(last.term_tests, test="likelihood_ratio", **counted)
        self.add_tests(last.proportional_hazards, test="proportional_hazards", **counted)

    def _add_odds(self, outcome: Outcome, table: pd.DataFrame, analysis: dict[str, str]) -> None:
        reference = self._reference(outcome, table)
        contrasts = response_contrasts(outcome.event, table[_SUBTYPE], reference, outcome.strata)
        self.add_ratios(contrasts.assign(term=_SUBTYPE), model="unadjusted", **analysis)
        limits = {end: contrasts[f"difference_{end}"] for end in ("lower", "upper")}
        self._add(RESPONSE_DIFFERENCES, contrasts.assign(**limits), analysis)
        if table.shape[1] > 1:
            found = adjust(outcome, table, [_SUBTYPE], {_SUBTYPE: reference}, self._seed, True)
            model: Any = found.adjusted
            self._add(COVARIATE_SCREEN, found.decisions, analysis)
            self.add_ratios(model.odds_ratios, model="adjusted", **analysis)
            counted = analysis | {"patients": model.patients, "events": model.events}
            self.add_tests(model.term_tests, test="likelihood_ratio", **counted)


def load_risks(inputs: Inputs, alias: str) -> pd.DataFrame:
    """cohort, endpoint, evidence, subtype and risk, from an artefact that has these tables.

    Only the order of the risks counts. A group with fewer responders has the higher one.
    """
    groups = inputs.frame(alias, SURVIVAL_SUMMARY)
    parts = [groups.assign(risk=groups["events"].astype(float) / groups["expected_events"])]
    if inputs.has(alias, RESPONSE_RATES):
        rates = inputs.frame(alias, RESPONSE_RATES)
        excess = rates["responders"].astype(float) / rates["expected_responders"]
        parts.append(rates.assign(risk=-excess))
    return pd.concat([part[[*ANALYSIS, _SUBTYPE, "risk"]] for part in parts], ignore_index=True)
