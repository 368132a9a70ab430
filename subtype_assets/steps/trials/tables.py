"""The tables of a trial analysis. In each, `cohort` is a trial, `discovery` or `pooled`."""

from subtype_assets.steps.outcomes.survival_tables import KAPLAN_MEIER
from subtype_assets.steps.profiles.clinical import CHARACTERISTIC
from subtype_assets.steps.tables import ANALYSIS, EVIDENCE
from subtype_assets.store.tables import (
    AMOUNT,
    COUNT,
    FLAG,
    GROUP,
    NUMBER,
    SHARE,
    TEXT,
    Table,
    one_of,
)

MEASURES = ("objective_response", "clinical_benefit")

_MEASURED = {"cohort": TEXT, "measure": one_of(*MEASURES), "evidence": EVIDENCE}
_ADJUSTED = {"p_value": SHARE.optional, "fdr": SHARE.optional}
_TEST = {"test": TEXT, "statistic": AMOUNT.optional, "df": COUNT, "p_value": SHARE.optional}
_COUNTED = {"patients": COUNT, "events": COUNT}
_CONTRAST = {"contrast": one_of("treatment", "subtype"), "level": GROUP, "reference": GROUP}
_PART = {"population": one_of("itt", "evaluable", "not_evaluable"), "subtype": GROUP.optional}
_ARM = ANALYSIS | _PART | {"arm": TEXT}
_ANSWERED = {"cohort": TEXT, "evidence": EVIDENCE} | _PART | {"arm": TEXT}
_VISIT = {"visit": NUMBER, "time_days": NUMBER.optional}
_DIFFERENCE = dict.fromkeys(("difference", "difference_lower", "difference_upper"), NUMBER.optional)

TRIAL_TESTS = Table(
    "trial_tests",
    "A test on a survival endpoint, before it is adjusted for those of the other trials.",
    ANALYSIS
    | _TEST
    | _COUNTED
    | {
        "term": TEXT.optional,
        "trials": TEXT,
        "is_randomised": FLAG,
        "has_enough_events": FLAG.optional,
        "migration_p_value": SHARE.optional,
    },
    is_view=False,
)
RESPONSE_TESTS = Table(
    "response_tests",
    "A test on response, before it is adjusted for those of the other trials.",
    _MEASURED | _TEST | {"patients": COUNT},
    is_view=False,
)
BENEFIT_TESTS = Table(
    "benefit_tests",
    "A likelihood-ratio test on clinical benefit or response, from logistic models within trials.",
    RESPONSE_TESTS.columns | _ADJUSTED,
)
BENEFIT_RATES = Table(
    "benefit_rates",
    "The share of a subtype's patients in one arm who benefited, with its exact 95% interval.",
    _MEASURED
    | {"subtype": GROUP, "arm": TEXT, "patients": COUNT, "successes": COUNT}
    | dict.fromkeys(("rate", "lower", "upper"), SHARE),
)
TREATMENT_CURVES = Table(
    "treatment_curves",
    "A step of the survival curve of one arm, within a subtype or in a whole population.",
    KAPLAN_MEIER.columns | _ARM,
)
TREATMENT_INCIDENCE = Table(
    "treatment_incidence",
    "A step of one arm's cumulative incidence of an event that others compete with, within a "
    "subtype or in a whole population.",
    _ARM
    | {"time_days": AMOUNT}
    | dict.fromkeys(("at_risk", "events", "competing", "censored"), COUNT)
    | {"estimate": SHARE, "lower": SHARE.optional, "upper": SHARE.optional},
)
ARM_RESPONSES = Table(
    "arm_responses",
    "An arm's response rate with its exact 95% interval, and its difference and odds ratio against "
    "the control; within a subtype or in a whole population.",
    _ARM
    | {"is_control": FLAG, "patients": COUNT, "responders": COUNT}
    | dict.fromkeys(("rate", "lower", "upper"), SHARE)
    | _DIFFERENCE
    | dict.fromkeys(("odds_ratio", "odds_ratio_lower", "odds_ratio_upper"), AMOUNT.optional),
)
PERIOD_EFFECTS = Table(
    "period_effects",
    "An arm's hazard ratio against the control in one period of follow-up, among those still at "
    "risk; within a subtype or in all patients.",
    ANALYSIS
    | {"subtype": GROUP.optional, "level": TEXT, "reference": TEXT}
    | {"from_days": AMOUNT, "to_days": AMOUNT.optional}
    | dict.fromkeys(("hr", "lower", "upper"), AMOUNT.optional)
    | _COUNTED,
)
SUBGROUP_RESPONSES = Table(
    "subgroup_responses",
    "An arm's odds ratio of response against the control within one subgroup. The p-value is that "
    "of the variable's interaction.",
    ANALYSIS
    | dict.fromkeys(("variable", "subgroup", "level", "reference"), TEXT)
    | dict.fromkeys(("odds_ratio", "lower", "upper"), AMOUNT.optional)
    | {"patients": COUNT, "responders": COUNT}
    | _ADJUSTED,
)
ARM_SUMMARY = Table(
    "arm_summary",
    "An arm's events and its median with the 95% interval, within a subtype or a whole population.",
    _ARM
    | {"is_control": FLAG}
    | _COUNTED
    | {"competing_events": COUNT.optional}
    | dict.fromkeys(("median_days", "lower_days", "upper_days", "follow_up_days"), AMOUNT.optional),
)
LANDMARK_RATES = Table(
    "landmark_rates",
    "An arm's rate at a fixed time, and its difference from the control's, with 95% intervals.",
    _ARM
    | {"time_days": AMOUNT, "at_risk": COUNT}
    | {"measure": one_of("event_free", "cumulative_incidence"), "estimate": SHARE}
    | dict.fromkeys(("lower", "upper"), SHARE.optional)
    | _DIFFERENCE,
)
ARM_CHARACTERISTICS = Table(
    "arm_characteristics",
    "A baseline variable in one arm or, with none, in all, within a subtype or a whole population. "
    "The p-value of those who are not evaluable compares them with those who are.",
    {"cohort": TEXT}
    | _PART
    | {"arm": TEXT.optional}
    | CHARACTERISTIC
    | {"p_value": SHARE.optional},
)
RESTRICTED_MEANS = Table(
    "restricted_means",
    "Mean days without the event up to a horizon: an arm against control, within a subtype or in "
    "all patients; or one subtype against another. The 95% interval is the difference's.",
    ANALYSIS
    | _CONTRAST
    | {"subtype": GROUP.optional, "horizon_days": AMOUNT, "patients": COUNT}
    | dict.fromkeys(("rmst", "reference_rmst", "difference", "lower", "upper"), NUMBER.optional),
)
SUBGROUP_EFFECTS = Table(
    "subgroup_effects",
    "The hazard ratio of an arm or a subtype within one subgroup; with no variable, in all. "
    "The p-value is that of the variable's interaction.",
    ANALYSIS
    | _CONTRAST
    | {"variable": TEXT.optional, "subgroup": TEXT.optional}
    | dict.fromkeys(("hr", "lower", "upper"), AMOUNT.optional)
    | _COUNTED
    | _ADJUSTED,
)
BASELINE_TABLE = Table(
    "baseline_table",
    "A baseline variable in one subtype, over all arms: a level's count, or a number's quartiles. "
    "The p-value compares all subtypes, and is left out where trials are pooled.",
    {"cohort": TEXT, "variable": TEXT, "level": TEXT.optional, "subtype": GROUP, "patients": COUNT}
    | {"observed": COUNT.optional}
    | dict.fromkeys(("lower", "median", "upper"), NUMBER.optional)
    | _ADJUSTED,
)
QOL_COMPLETION = Table(
    "qol_completion",
    "How many of an arm's patients answered at one visit, within a subtype or in all.",
    _ANSWERED
    | _VISIT
    | {"is_baseline": FLAG, "rate": SHARE.optional}
    | dict.fromkeys(("patients", "expected", "completed"), COUNT),
)
QOL_CHANGE = Table(
    "qol_change",
    "An arm's mean change from baseline in one scale at one visit, and its difference from the "
    "control's, adjusted for baseline; within a subtype or in all.",
    _ANSWERED
    | _VISIT
    | {"scale": TEXT, "patients": COUNT, "baseline_mean": NUMBER, "change": NUMBER}
    | dict.fromkeys(("lower", "upper"), NUMBER.optional)
    | _DIFFERENCE
    | {"p_value": SHARE.optional},
)
QOL_DETERIORATION = Table(
    "qol_deterioration",
    "An arm's time to deterioration in one scale, and its hazard ratio against the control; within "
    "a subtype or in all patients with a baseline, whose rows hold the test of interaction.",
    _ANSWERED
    | {"scale": TEXT, "is_control": FLAG}
    | _COUNTED
    | dict.fromkeys(("median_days", "lower_days", "upper_days"), AMOUNT.optional)
    | dict.fromkeys(("hr", "lower", "upper"), AMOUNT.optional)
    | dict.fromkeys(("interaction_p_value", "fdr"), SHARE.optional),
)
RISK_ORDER = Table(
    "risk_order",
    "A subtype's rank in discovery, by observed over expected events; higher is worse.",
    {"endpoint": TEXT, "subtype": GROUP, "rank": AMOUNT},
    is_view=False,
)
