"""The SQL views that every lake has, with or without rows. Every other table adds its own."""

from typing import TYPE_CHECKING

from subtype_assets.errors import InputError
from subtype_assets.store.history import run_at
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

FIXED_VIEWS = {
    "findings": "study TEXT, position BIGINT, question TEXT, claim TEXT, answer TEXT, text TEXT, "
    "subtype TEXT, groups TEXT, population TEXT, endpoint TEXT, model TEXT, test TEXT, "
    "estimate DOUBLE, lower DOUBLE, upper DOUBLE, p_value DOUBLE, patients BIGINT, events BIGINT, "
    "evidence TEXT",
    "deviations": "study TEXT, cohort TEXT, setting TEXT, before TEXT, after TEXT, text TEXT, "
    "locked_in TEXT, released_in TEXT",
    "cohort_versions": "cohort TEXT, version BIGINT, patients BIGINT, content_hash TEXT",
    "exclusions": "cohort TEXT, study TEXT, sample TEXT, reason TEXT, endpoint TEXT",
    "sample_checks": "study TEXT, cohort TEXT, sample TEXT, check TEXT, value DOUBLE, outcome TEXT",
    "batch_report": "study TEXT, factor TEXT, variance_share DOUBLE",
    "base_partitions": "study TEXT, learner TEXT, seed BIGINT, k BIGINT, cohort TEXT, "
    "patient TEXT, cluster BIGINT",
    "structure": "study TEXT, p_value DOUBLE, verdict TEXT",
    "subtypes": "study TEXT, subtype TEXT, patients BIGINT",
    "labels": "study TEXT, cohort TEXT, patient TEXT, subtype TEXT, confidence DOUBLE",
    "splits": "study TEXT, node TEXT, parent TEXT, patients BIGINT, verdict TEXT, p_value DOUBLE, "
    "follows TEXT",
    "memberships": "study TEXT, cohort TEXT, patient TEXT, node TEXT",
    "assignments": "study TEXT, cohort TEXT, patient TEXT, subtype TEXT, confidence DOUBLE",
    "survival_tests": "study TEXT, cohort TEXT, endpoint TEXT, test TEXT, p_value DOUBLE, "
    "evidence TEXT",
    "hazard_ratios": "study TEXT, cohort TEXT, endpoint TEXT, model TEXT, term TEXT, hr DOUBLE, "
    "lower DOUBLE, upper DOUBLE, p_value DOUBLE, patients BIGINT, events BIGINT, evidence TEXT",
    "cumulative_incidence": "study TEXT, cohort TEXT, endpoint TEXT, subtype TEXT, "
    "time_days DOUBLE, estimate DOUBLE, lower DOUBLE, upper DOUBLE",
    "clinical_tests": "study TEXT, cohort TEXT, variable TEXT, level TEXT, subtype TEXT, "
    "z DOUBLE, p_value DOUBLE, fdr DOUBLE",
    "mutation_tests": "study TEXT, gene TEXT, subtype TEXT, z DOUBLE, p_value DOUBLE, fdr DOUBLE",
    "feature_tests": "study TEXT, view TEXT, subtype TEXT, feature TEXT, effect DOUBLE, "
    "p_value DOUBLE, fdr DOUBLE",
    "enrichment": "study TEXT, subtype TEXT, gene_set TEXT, nes DOUBLE, fdr DOUBLE",
    "performance": "study TEXT, cohort TEXT, endpoint TEXT, metric TEXT, horizon DOUBLE, "
    "estimate DOUBLE, evidence TEXT",
}
_ALSO_IN = {"endpoint_exclusions": "exclusions"}


def open_views(
    layout: Layout, at: int | str | None, query: str | None, scope: str | None = None
) -> "duckdb.DuckDBPyConnection":
    """The views of the whole lake, or of one cohort or study, as of a run or release."""
    from subtype_assets.audit.people.withdrawn import withdrawn_since
    from subtype_assets.steps.sql_database import connect

    ledger = Ledger(layout)
    run = run_at(ledger, at)
    heads = [m for m in ledger.heads(None if at is None else run) if scope in (None, m.scope)]
    hidden = {m.scope: withdrawn_since(ledger, m) for m in heads if at is None}
    return connect(layout, ledger, heads, run, FIXED_VIEWS, query, _ALSO_IN, hidden)


def query_views(layout: Layout, query: str, at: int | str | None = None) -> "pd.DataFrame":
    import duckdb

    if not query.strip("; \n"):
        raise InputError('The query is empty. Try "show tables".')
    try:
        with open_views(layout, at, query) as connection:
            return connection.execute(query).df()
    except duckdb.Error as error:
        raise InputError(f"The query failed. {error}") from None
