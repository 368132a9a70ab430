"""Gene sets, as positions among the genes that were measured."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Ints, Texts


@dataclass(frozen=True)
class GeneSets:
    """Gene sets, as positions among the measured genes. `among` makes them.

    Attributes
    ----------
    names
        The sets' names, sorted.
    starts, members
        Set `i` holds the columns `members[starts[i]:starts[i + 1]]`.
    n_genes
        The number of measured genes.

    Examples
    --------
    >>> found = GeneSets.among({"big": genes[:20], "small": ["G1", "unmeasured"]}, genes)
    >>> found.names.tolist(), found.sizes.tolist()
    (['big'], [20])
    """

    names: Texts
    starts: Ints
    members: Ints
    n_genes: int

    @classmethod
    def among(
        cls,
        sets: Mapping[str, Iterable[str]],
        genes: Sequence[str] | Texts,
        min_size: int = 15,
        max_size: int = 500,
    ) -> Self:
        """Find gene sets among the measured genes.

        Parameters
        ----------
        sets
            Each set's genes, by its name.
        genes
            The name of each column of the data.
        min_size, max_size
            The fewest and the most measured genes in a set that is kept.

        Returns
        -------
        GeneSets
            Maybe none.

        Raises
        ------
        InputError
            If a gene is measured twice, or the sets name no measured gene.
        """
        column = {str(gene): index for index, gene in enumerate(genes)}
        if len(column) < len(genes):
            raise InputError(
                f"{len(genes) - len(column)} features repeat another's gene name. Gene sets need "
                "one feature for each gene."
            )
        found = {name: {column[g] for g in sets[name] if g in column} for name in sorted(sets)}
        if sets and not any(found.values()):
            theirs = sorted({gene for members in sets.values() for gene in members})
            raise InputError(
                f"The gene sets name none of the {len(column)} measured features. They use "
                f"{', '.join(theirs[:3])}; the view uses {', '.join(list(column)[:3])}. Give the "
                "view a `genes` table with symbols, or use sets with the view's kind of id."
            )
        largest = min(max_size, len(column) - 1)
        kept = {name: sorted(at) for name, at in found.items() if min_size <= len(at) <= largest}
        return cls(
            np.array(list(kept), dtype=np.str_),
            np.cumsum([0, *map(len, kept.values())]),
            np.array([index for at in kept.values() for index in at], dtype=np.int64),
            len(column),
        )

    def __len__(self) -> int:
        return len(self.names)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """The set of each entry in `members`."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def indicators(self) -> csr_array:
        """Sets by genes, 1 for a member."""
        entries = (np.ones(len(self.members)), self.members, self.starts)
        return csr_array(entries, shape=(len(self), self.n_genes))


def collapse_genes(values: Floats, genes: Texts) -> tuple[Floats, Texts]:
    """One column per gene name: each patient's maximum over its features, as desktop GSEA does.

    Parameters
    ----------
    values
        Patients by features.
    genes
        The gene of each feature.

    Returns
    -------
    tuple of arrays
        Patients by genes, and those genes' names.

    Examples
    --------
    >>> merged, names = collapse_genes(np.array([[1.0, 5.0, 2.0]]), np.array(["A", "A", "B"]))
    >>> merged.tolist(), names.tolist()
    ([[5.0, 2.0]], ['A', 'B'])
    """
    names, first, inverse = np.unique(genes, return_index=True, return_inverse=True)
    if len(names) == len(genes):
        return values, genes
    collapsed = values.take(first, axis=1)
    for repeat in np.setdiff1d(np.arange(len(genes)), first):
        collapsed[:, inverse[repeat]] = np.fmax(collapsed[:, inverse[repeat]], values[:, repeat])
    return collapsed, names
