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
        """Query the lake's SQL views.

        Parameters
        ----------
        query
            In DuckDB's dialect.
        at
            A run's number or a release. Default: the current results.

        Returns
        -------
        DataFrame
            The query's rows.

        Examples
        --------
        >>> lake.sql("select subtype, count(*) as patients from labels group by all order by all")
          subtype  patients
        0       A        36
        1       B        24
        """
        from subtype_assets.steps.sql_views import query_views

        self._require_folder()
        return query_views(self.layout, query, at)

    def connect(
        self, at: int | str | None = None, query: str | None = None
    ) -> "duckdb.DuckDBPyConnection":
        """Open the lake's SQL views in DuckDB.

        Parameters
        ----------
        at
            A run's number or a release. Default: the current results.
        query
            Open only the views that this query may need, which is quicker. Default: all.

        Returns
        -------
        DuckDBPyConnection
            It keeps showing the results as they were when it was opened, and blocks nothing.

        Examples
        --------
        >>> with lake.connect() as connection:
        ...     connection.sql("select count(*) from labels").fetchall()
        [(60,)]
        """
        from subtype_assets.steps.sql_views import open_views

        self._require_folder()
        return open_views(self.layout, at, query)

    def diff(self, name: str, old: int | str | None = None, new: int | str | None = None) -> "Diff":
        """Who came, left or changed between two versions of a cohort or study.

        Parameters
        ----------
        name
            The cohort or study.
        old, new
            A cohort's versions, or a study's runs or releases. Default: the last two.

        Returns
        -------
        Diff
            `summary` holds counts and findings, and `details` names the patients.

        Examples
        --------
        >>> len(lake.diff("demo", "demo@1", "demo@1").details)
        60
        """
        from subtype_assets.report.diff import diff

        return diff(Ledger(self.layout), name, old, new)
