"""The verb that sets a study's methods side by side."""

from typing import TYPE_CHECKING

from subtype_assets.api.base import Verbs
from subtype_assets.errors import InputError
from subtype_assets.store import history
from subtype_assets.store.ledger import Ledger

if TYPE_CHECKING:
    import pandas as pd


class Comparing(Verbs):
    def compare(self, study: str) -> "pd.DataFrame":
        """Set a consensus study's ensembles and learners side by side, from its current results.

        Parameters
        ----------
        study
            The study's name.

        Returns
        -------
        DataFrame
            A row for each method. `ari_NAME` is the agreement with a known class. `seconds` is the
            wall time of the method's step: all of a learner's runs and ks, but only the chosen k
            for a further ensemble.

        Examples
        --------
        >>> sorted(lake.compare("demo")["method"])
        ['coassociation', 'hierarchical', 'kmeans', 'vote']
        """
        from subtype_assets.report.comparison import compare_methods
        from subtype_assets.report.results import Results
        from subtype_assets.store.objects import Objects

        self._require_folder()
        ledger = Ledger(self.layout)
        manifest = history.current(ledger, f"studies/{study}")
        results = Results.committed(manifest, Objects(self.layout))
        if "comparison" not in results.artefacts:
            raise InputError(
                f'"{study}" runs no learners, so it has no methods to compare. A study with '
                "`preset: consensus` does."
            )
        table = compare_methods(results).drop(columns="cohort", errors="ignore")
        folders = table["kind"].map({"learner": "base_partitions/", "ensemble": "ensembles/"})
        steps = (folders + table["method"]).mask(table["is_used"], "labels")
        builds = [ledger.latest("build", results.artefacts[step].recipe) for step in steps]
        return table.assign(seconds=[build and build["seconds"] for build in builds])
