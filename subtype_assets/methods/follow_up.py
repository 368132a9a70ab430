"""An endpoint for a whole study, in which some patients have no follow-up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.survival.outcome import Outcome


@dataclass(frozen=True)
class FollowUp:
    """One entry per patient; `time` is NaN where the endpoint is unknown."""

    time: Floats
    event: Bools
    strata: Ints
    entry: Floats | None = None
    competing: Bools | None = None

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.time)

    @property
    def outcome(self) -> Outcome:
        """The patients who are `known`."""
        return Outcome(**vars(self.take(self.known)))

    def take(self, patients: Ints | Bools) -> Self:
        return type(self)(**{n: own[patients] for n, own in vars(self).items() if own is not None})


class Responses(FollowUp):
    """A binary endpoint, whose responders have the event at the one time that all share."""
