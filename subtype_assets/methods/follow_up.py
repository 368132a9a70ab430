"""An endpoint for a whole study, in which some patients have no follow-up."""

from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.survival.outcome import Outcome


@dataclass(frozen=True)
class FollowUp:
    """One entry per patient; `time` is NaN where the endpoint is unknown."""

    time: Floats
    event: Bools
    strata: Ints

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.time)

    @property
    def outcome(self) -> Outcome:
        """The patients who are `known`."""
        return Outcome(self.time[self.known], self.event[self.known], self.strata[self.known])

    def take(self, patients: Ints | Bools) -> "FollowUp":
        return FollowUp(self.time[patients], self.event[patients], self.strata[patients])
