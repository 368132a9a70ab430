"""Names that stay with a subtype from one version of a study to the next."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from itertools import count, product
from string import ascii_uppercase

import pandas as pd

# A splinter smaller than this share of a subtype is no split, and a remnant this small no merge.
_LEAST_SHARE = 0.2


def carry_names(
    current: Mapping[Hashable, str], previous: Mapping[Hashable, str], used: Collection[str]
) -> dict[str, str]:
    """A name for each cluster, given every patient's cluster now and subtype before.

    A cluster keeps a name when most of it comes from that subtype, most of that subtype goes to
    it, and no other sizeable cluster or subtype has either as its majority. Splits, merges and
    weak matches get letters that are not among those ever `used`, in the clusters' order.
    """
    shared = [patient for patient in current if patient in previous]
    kept = {}
    if shared:
        table = pd.crosstab(
            pd.Series([current[patient] for patient in shared]),
            pd.Series([previous[patient] for patient in shared]),
        )
        of_cluster, of_subtype = table.div(table.sum(axis=1), axis=0), table / table.sum()
        is_source = (of_cluster > 0.5) & (of_subtype >= _LEAST_SHARE)
        is_destination = (of_subtype > 0.5) & (of_cluster >= _LEAST_SHARE)
        for cluster in table.index:
            name = table.loc[cluster].idxmax()
            is_mutual = is_source.loc[cluster, name] and is_destination.loc[cluster, name]
            if is_mutual and is_source[name].sum() == is_destination.loc[cluster].sum() == 1:
                kept[cluster] = name
    fresh = (name for name in _letters() if name not in used)
    return {c: kept.get(c) or next(fresh) for c in sorted(set(current.values()))}


def _letters() -> Iterator[str]:
    for length in count(1):
        yield from map("".join, product(ascii_uppercase, repeat=length))
