"""The table in which every analysis says how well its groups or scores rank outcomes."""

from subtype_assets.steps.tables import EVIDENCE
from subtype_assets.store.tables import AMOUNT, COUNT, SHARE, TEXT, Table, one_of

PERFORMANCE = Table(
    "performance",
    "How well one model ranks patients' outcomes, with a 95% interval. The horizon is in days; "
    "none means all of follow-up.",
    {
        "cohort": TEXT,
        "endpoint": TEXT,
        "model": TEXT,
        "metric": one_of("c_index", "auc"),
        "horizon": AMOUNT.optional,
        "estimate": SHARE.optional,
        "lower": SHARE.optional,
        "upper": SHARE.optional,
        "patients": COUNT,
        "events": COUNT,
        "evidence": EVIDENCE,
    },
)
