"""The verb that sizes a validation study."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from subtype_assets.api.base import Verbs
from subtype_assets.store import history
from subtype_assets.store.ledger import Ledger

if TYPE_CHECKING:
    import pandas as pd


class Planning(Verbs):
    def sample_size(
        self,
        release: str,
        power: float = 0.8,
        alpha: float = 0.05,
        hazard_ratios: Mapping[str, float] | None = None,
        treatment_ratios: Mapping[str, float] | None = None,
        event_share: float | None = None,
        treated: float = 0.5,
    ) -> "pd.DataFrame":
        """The events and patients that a validation needs, for prognosis and for the interaction.

        Parameters
        ----------
        release
            STUDY@N, or a study's name for its current results.
        power
            The chance of a significant result, if the assumptions hold.
        alpha
            The two-sided level of each test.
        hazard_ratios
            Each group's hazard, relative to the others'. Default: discovery's, less their noise.
        treatment_ratios
            Treatment against control within each group, with the same default. In either, a group
            that is left out has the ratio 1.
        event_share
            The share of patients with an event by the analysis. Default: discovery's.
        treated
            The share of patients randomised to the treatment.

        Returns
        -------
        DataFrame
            A row for each test, with its assumptions. One with no counts says what it needs.

        Examples
        --------
        >>> sizes = lake.sample_size("demo@1", hazard_ratios={"B": 2})
        >>> sizes[["test", "events", "patients"]]
                  test  events  patients
        0   prognostic      69        83
        1  interaction    <NA>      <NA>
        """
        from subtype_assets.report.results import Results
        from subtype_assets.report.sample_size import Assumptions, sample_sizes
        from subtype_assets.store.objects import Objects

        assumed = Assumptions(power, alpha, treated, event_share, hazard_ratios, treatment_ratios)
        self._require_folder()
        study, is_release, _ = release.partition("@")
        at = release if is_release else None
        manifest = history.current(Ledger(self.layout), f"studies/{study}", at)
        return sample_sizes(Results.committed(manifest, Objects(self.layout)), assumed)
