"""How far two labellings of the same patients agree. Unlabelled patients are left out.

scikit-learn is imported where it is called: `export` and Dagster load this module and seldom call
it, and would each start half a second later.
"""

from subtype_assets.methods.arrays import NO_LABEL, Ints, cross_table


def adjusted_rand(first: Ints, second: Ints) -> float:
    """Hubert and Arabie's index: 1 for the same partition, 0 on average for unrelated ones."""
    from sklearn.metrics import adjusted_rand_score

    first, second = _labelled(first, second)
    return float(adjusted_rand_score(first, second)) if len(first) > 1 else float("nan")


def normalised_mutual_information(first: Ints, second: Ints) -> float:
    """Mutual information over the geometric mean of the two entropies."""
    from sklearn.metrics import normalized_mutual_info_score

    first, second = _labelled(first, second)
    return float(normalized_mutual_info_score(first, second, average_method="geometric"))


def purity(clusters: Ints, classes: Ints) -> float:
    """The share of patients who belong to their cluster's commonest class."""
    table = cross_table(clusters, classes)
    return float(table.max(axis=1).sum() / table.sum())


def _labelled(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    in_both = (first != NO_LABEL) & (second != NO_LABEL)
    return first[in_both], second[in_both]
