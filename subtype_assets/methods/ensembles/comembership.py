"""How often learners put two patients together, without a patients-by-patients matrix."""

from collections.abc import Sequence

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, one_hot
from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.ensembles.tally import voter_weights
from subtype_assets.methods.seeds import generator


class CoMembership:
    """The voters' partitions as indicator columns, each learner with total weight 1.

    `members @ members.T` counts the learners that put a pair together, and
    `covered @ covered.T` those that label both.
    """

    def __init__(self, voters: Sequence[Voter]) -> None:
        roots = np.sqrt(voter_weights(voters))
        self.votes = np.column_stack([voter.labels for voter in voters])
        self.covered = (self.votes != NO_LABEL) * roots
        self.members = np.hstack(
            [root * one_hot(voter.labels) for root, voter in zip(roots, voters, strict=True)]
        )

    def patterns(self, limit: int, seed: int) -> tuple[Ints, Floats]:
        """One patient for each distinct set of votes, and how many patients that one stands for.

        Past `limit` patterns, these come from the largest random sample that stays within it.
        """
        pattern = np.unique(self.votes, axis=0, return_inverse=True)[1].ravel()
        sample = np.flatnonzero(self.covered.any(axis=1))
        if len(np.unique(pattern[sample])) > limit:
            sample = generator(seed, "patterns").permutation(sample)
            arrivals = np.sort(np.unique(pattern[sample], return_index=True)[1])
            sample = sample[: arrivals[limit]]
        _, first, counts = np.unique(pattern[sample], return_index=True, return_counts=True)
        return sample[first], counts.astype(np.float64)

    def shares(self, rows: Ints) -> Floats:
        """The co-association matrix of some patients."""
        members, covered = self.members[rows], self.covered[rows]
        return members @ members.T / np.maximum(covered @ covered.T, 1e-12)

    def times(self, matrix: Floats) -> Floats:
        """Everyone's co-association matrix times `matrix`, in time linear in the patients."""
        product = np.zeros(matrix.shape)
        packed = np.packbits(self.covered > 0, axis=1)
        _, firsts, kinds = np.unique(packed, axis=0, return_index=True, return_inverse=True)
        for kind, first in enumerate(firsts):
            in_common = self.covered @ self.covered[first]
            inverse = np.divide(1, in_common, out=np.zeros(len(matrix)), where=in_common > 0)
            rows = kinds.ravel() == kind
            product[rows] = self.members[rows] @ (self.members.T @ (matrix * inverse[:, None]))
        return product

    def spread(self, rows: Ints, labels: Ints) -> Ints:
        """Labels for everyone, from those of the `patterns` at `rows`.

        A patient with another pattern joins the cluster with the highest mean co-association.
        """
        pattern = np.unique(self.votes, axis=0, return_inverse=True)[1].ravel()
        names = np.full(pattern.max() + 1, NO_LABEL)
        names[pattern[rows]] = labels
        known = names[pattern]
        if (known != NO_LABEL).all() or (known == NO_LABEL).all():
            return known
        clusters = one_hot(known)
        closeness = self.times(clusters / np.maximum(clusters.sum(axis=0), 1))
        is_placed = (known == NO_LABEL) & closeness.any(axis=1)
        return np.where(is_placed, closeness.argmax(axis=1), known)
