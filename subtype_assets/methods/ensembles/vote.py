"""Align every partition to a reference, then give each patient the commonest name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from subtype_assets.methods.agreement import adjusted_rand, purity
from subtype_assets.methods.alignment import Alignment, align
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, one_hot
from subtype_assets.methods.ensembles.base import Consensus, Ensemble, Voter
from subtype_assets.methods.ensembles.tally import settle, vote_shares, voter_weights
from subtype_assets.methods.views import Views


@dataclass(frozen=True, kw_only=True)
class Vote(Ensemble):
    """Majority vote. A tie goes to the reference's choice, if that is among the tied."""

    alignment: Alignment = "hungarian"

    def combine(
        self, voters: Sequence[Voter], k: int, views: Views, guide: Ints | None, seed: int
    ) -> Consensus:
        reference = choose_reference(voters, k, guide)
        votes = np.stack([align(v.labels, reference.labels, self.alignment) for v in voters])
        width = int(reference.labels.max()) + 1
        shares = vote_shares(votes, voter_weights(voters), width)
        winners = (shares.round(9) + 1e-10 * one_hot(reference.labels, width)).argmax(axis=1)
        labels = np.where(shares.any(axis=1), winners, NO_LABEL)
        return replace(settle(labels, voters, views, votes), reference=reference.learner)


def choose_reference(voters: Sequence[Voter], k: int, guide: Ints | None) -> Voter:
    """The partition that best separates the guide or, without one, agrees most with the others.

    Only those nearest to k clusters, and among them to labelling everyone, may stand: purity
    would otherwise favour whichever has the most clusters.
    """
    faults = [
        (abs(len(np.unique(v.labels[v.labels != NO_LABEL])) - k), np.sum(v.labels == NO_LABEL))
        for v in voters
    ]
    candidates = [index for index, fault in enumerate(faults) if fault == min(faults)]
    if guide is None or len(np.unique(guide[guide != NO_LABEL])) < 2:
        agreement = _agreement_with_others(voters).round(12)
        return voters[max(candidates, key=lambda index: agreement[index])]
    return max(
        (voters[index] for index in candidates),
        key=lambda voter: (purity(voter.labels, guide), adjusted_rand(voter.labels, guide)),
    )


def _agreement_with_others(voters: Sequence[Voter]) -> Floats:
    table = np.zeros((len(voters), len(voters)))
    for (i, first), (j, second) in combinations(enumerate(voters), 2):
        if first.learner != second.learner:
            table[i, j] = table[j, i] = adjusted_rand(first.labels, second.labels)
    return np.nan_to_num(table) @ voter_weights(voters)
