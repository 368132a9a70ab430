"""Kapp and Tibshirani's (2007) in-group proportion: do a subtype's patients neighbour each other?

A small p-value says that the centroids follow real covariation. So does a cut through a continuum.
"""

from dataclasses import dataclass

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.significance import permutation_p
from subtype_assets.methods.space import centres, subsample
from subtype_assets.methods.transfer.base import ratio, read_columns, telling_features

_MAX_PATIENTS = 2000
_BATCHES, _BATCH_SIZE = 10, 100
_NULL_GROUPS = 100


@dataclass(frozen=True)
class InGroup:
    """One entry per subtype; NaN for a subtype with no patient.

    Attributes
    ----------
    proportion
        The share of its patients whose most correlated other patient has the same subtype.
    p_value, window
        From the null groups whose size is within `window` of the subtype's; at least 100 of them.
    """

    proportion: Floats
    p_value: Floats
    window: Floats


def check_recurrence(
    discovery: Floats, labels: Ints, values: Floats, calls: Ints, seed: int
) -> InGroup:
    """`in_group_proportion` for a cohort's calls, on the telling features that it measured.

    `values` are on discovery's scale and have its columns. Both are centred on discovery's means.
    """
    features = telling_features(discovery, labels)
    called = read_columns(values, features)[calls != NO_LABEL]
    is_measured = ~np.isnan(called).all(axis=0)
    reference = read_columns(discovery, features[is_measured])
    mean = reference.mean(axis=0)
    centred = np.nan_to_num(called[:, is_measured] - mean)
    centroids = centres(reference - mean, labels)
    return in_group_proportion(centred, calls[calls != NO_LABEL], centroids, seed)


def in_group_proportion(values: Floats, labels: Ints, centroids: Floats, seed: int) -> InGroup:
    """On at most 2,000 patients, against 1,000 sets of centroids permuted along their own axes."""
    k = len(centroids)
    p_values, windows = np.full(k, np.nan), np.full(k, np.nan)
    if min(values.shape) < 3:
        return InGroup(np.full(k, np.nan), p_values, windows)
    chosen = subsample(len(values), _MAX_PATIENTS, seed)
    profiles = _unit_rows(values[chosen])
    correlations = profiles @ profiles.T
    np.fill_diagonal(correlations, -np.inf)
    neighbours = correlations.argmax(axis=1)
    sizes, proportions = _tally(labels[chosen][:, None], neighbours, k)
    null_sizes, null = _tally(_null_labels(profiles, centroids, seed), neighbours, k)
    null_sizes, null = null_sizes[null_sizes > 0], null[null_sizes > 0]
    for subtype in np.flatnonzero(sizes):
        differences = np.abs(null_sizes - sizes[subtype])
        windows[subtype] = np.sort(differences)[_NULL_GROUPS - 1]
        alike = null[differences <= windows[subtype]]
        p_values[subtype] = permutation_p(proportions[subtype], alike)
    return InGroup(proportions, p_values, windows)


def _unit_rows(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-30)


def _null_labels(profiles: Floats, centroids: Floats, seed: int) -> Ints:
    """Patients by permutations: the most correlated of each permuted set of centroids."""
    rng = generator(seed, "in-group")
    axes = np.linalg.svd(centroids, full_matrices=False)[0].astype(np.float32)
    rotated = np.tile((axes.T @ centroids).astype(np.float32), (_BATCH_SIZE, 1, 1))
    profiles, batches = profiles.astype(np.float32), []
    for _ in range(_BATCHES):
        null = _unit_rows(axes @ rng.permuted(rotated, axis=2)).reshape(-1, profiles.shape[1])
        batches.append((profiles @ null.T).reshape(len(profiles), _BATCH_SIZE, -1).argmax(axis=2))
    return np.hstack(batches)


def _tally(labellings: Ints, neighbours: Ints, k: int) -> tuple[Floats, Floats]:
    """The size and the in-group proportion of every group in every column."""
    groups = (labellings + k * np.arange(labellings.shape[1])).ravel()
    count = k * labellings.shape[1]
    sizes = np.bincount(groups, minlength=count).astype(np.float64)
    agreeing = np.bincount(groups, (labellings == labellings[neighbours]).ravel(), count)
    return sizes, ratio(agreeing.astype(np.float64), sizes)
