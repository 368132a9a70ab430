"""The tables of a binary response by subtype. Its tests are among the `survival_tests`."""

from subtype_assets.steps.tables import ANALYSIS
from subtype_assets.store.tables import AMOUNT, COUNT, GROUP, NUMBER, SHARE, TEXT, Table

_COUNTS = {"patients": COUNT, "responders": COUNT}

RESPONSE_RATES = Table(
    "response_rates",
    "The share of a subtype's patients who responded, with its exact 95% interval.",
    ANALYSIS
    | {"subtype": GROUP, **_COUNTS, "expected_responders": AMOUNT}
    | dict.fromkeys(("rate", "lower", "upper"), SHARE),
)
RESPONSE_DIFFERENCES = Table(
    "response_differences",
    "A subtype's response rate minus the reference's, within cohorts, with its 95% interval.",
    ANALYSIS
    | {"level": GROUP, "reference": GROUP}
    | dict.fromkeys(("difference", "lower", "upper"), NUMBER.optional)
    | {"p_value": SHARE.optional, **_COUNTS},
)
ODDS_RATIOS = Table(
    "odds_ratios",
    "A ratio of the odds of response, with its 95% interval; empty where it cannot be estimated. "
    "The unadjusted one is Mantel and Haenszel's, and the others are from logistic models.",
    ANALYSIS
    | {"model": TEXT, "term": GROUP, "variable": TEXT}
    | dict.fromkeys(("level", "reference"), GROUP.optional)
    | dict.fromkeys(("odds_ratio", "lower", "upper"), AMOUNT.optional)
    | {"p_value": SHARE.optional, **_COUNTS},
)
