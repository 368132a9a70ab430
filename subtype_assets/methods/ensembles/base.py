"""The interface of every ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.views import Views


@dataclass(frozen=True)
class Voter:
    """One run of one learner at one k. A user's own labels may leave patients unlabelled."""

    learner: str
    labels: Ints


@dataclass(frozen=True)
class Consensus:
    """An ensemble's answer at one k.

    Attributes
    ----------
    labels
        Every patient's cluster, numbered by size. There may be fewer clusters than asked for.
    confidence
        The share of learners that put the patient in that cluster; each learner counts once.
    votes
        Voters by patients: each voter's labels, renamed to match the consensus.
    reference
        The learner that the others were aligned to, where there is one.
    """

    labels: Ints
    confidence: Floats
    votes: Ints
    reference: str | None = None
    view_weights: dict[str, float] = field(default_factory=dict)
    learner_weights: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    """A way to combine partitions. Subclasses are frozen dataclasses of their settings."""

    def combine(
        self, voters: Sequence[Voter], k: int, views: Views, guide: Ints | None, seed: int
    ) -> Consensus:
        """One partition from many. `guide` is a known grouping that may steer the result."""
        raise NotImplementedError
