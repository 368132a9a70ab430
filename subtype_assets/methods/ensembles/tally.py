"""Count votes so that each learner has one, however many times it was run."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from subtype_assets.methods.alignment import align
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, number_by_size, one_hot
from subtype_assets.methods.ensembles.base import Consensus, Voter
from subtype_assets.methods.extension import label_the_rest
from subtype_assets.methods.views import Views


def voter_weights(voters: Sequence[Voter]) -> Floats:
    """Weights that sum to 1 over the runs of each learner."""
    runs = Counter(voter.learner for voter in voters)
    return np.array([1 / runs[voter.learner] for voter in voters])


def vote_shares(votes: Ints, weights: Floats, k: int) -> Floats:
    """Patients by clusters: the share, among the learners that label the patient."""
    totals = np.tensordot(weights, np.stack([one_hot(vote, k) for vote in votes]), axes=1)
    return totals / np.maximum(totals.sum(axis=1, keepdims=True), 1e-12)


def settle(
    labels: Ints, voters: Sequence[Voter], views: Views, votes: Ints | None = None
) -> Consensus:
    """The consensus that has these labels. Unlabelled patients join the nearest cluster.

    `votes` are the voters' labels under the same names; by default they are aligned here.
    """
    labels = label_the_rest(views, labels)
    if votes is None:
        votes = np.stack([align(voter.labels, labels) for voter in voters])
    k = int(max(labels.max(), votes.max())) + 1
    confidence = vote_shares(votes, voter_weights(voters), k)[np.arange(len(labels)), labels]
    # A cluster that won no patient comes last, so the votes for it still count as dissent.
    names = number_by_size(np.concatenate([labels, np.arange(k)]))[-k:]
    return Consensus(names[labels], confidence, np.append(names, NO_LABEL)[votes])
