"""Verbs that read results."""

from typing import TYPE_CHECKING

from subtype_assets.api.base import Verbs
from subtype_assets.store.ledger import Ledger

if TYPE_CHECKING:
    import duckdb
    import pandas as pd

    from subtype_assets.report.diff import Diff


class Querying(Verbs):
    def sql(self, query: str, at: int | str | None = None) -> "pd.DataFrame":
        """A query over the lake's views: now, or as of a run's number or a release."""
        from subtype_assets.steps.sql_views import query_views

        self._require_folder()
        return query_views(self.layout, query, at)

    def connect(
        self, at: int | str | None = None, query: str | None = None
    ) -> "duckdb.DuckDBPyConnection":
        """A DuckDB connection with every view, or only those that `query` may need.

        It keeps showing the results as they were when it was opened, and blocks nothing.
        """
        from subtype_assets.steps.sql_views import open_views

        self._require_folder()
        return open_views(self.layout, at, query)

    def diff(self, name: str, old: int | str | None = None, new: int | str | None = None) -> "Diff":
        """Two versions of a cohort, or a study at two runs or releases. Default: the last two."""
        from subtype_assets.report.diff import diff

        return diff(Ledger(self.layout), name, old, new)
