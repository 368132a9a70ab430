"""Fit on the patients that a method can take, then give the others their nearest cluster."""

from functools import partial

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, one_hot
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views


def choose_fitted(views: Views, takes_partial_views: bool, limit: int, seed: int) -> Ints:
    """Rows to fit on: those with the views needed, thinned at random to `limit`."""
    rows = np.arange(views.n_patients) if takes_partial_views else np.flatnonzero(views.complete)
    if len(rows) > limit:
        rows = np.sort(generator(seed, "subsample").permutation(rows)[:limit])
    return rows


def extend_labels(views: Views, rows: Ints, labels: Ints) -> Ints:
    """Labels for everyone: `labels` on `rows`, elsewhere the nearest centroid in the views held."""
    extended = np.full(views.n_patients, NO_LABEL, dtype=np.int64)
    extended[rows] = labels
    if len(rows) == views.n_patients:
        return extended
    others = np.setdiff1d(np.arange(views.n_patients), rows)
    extended[others] = closeness_to_clusters(views, extended)[others].argmax(axis=1)
    return extended


def closeness_to_clusters(views: Views, labels: Ints) -> Floats:
    """Patients by clusters: the higher, the nearer that cluster's centroid in the views held."""
    members = one_hot(labels)
    closeness = np.tile(np.where(members.any(axis=0), 0.0, -np.inf), (views.n_patients, 1))
    for view in views:
        weights = members[view.present].astype(view.values.dtype)
        centroids = weights.T @ view.values / np.maximum(weights.sum(axis=0), 1)[:, None]
        centre = views.share(("centre", view.name), partial(view.values.mean, axis=0))
        offsets = np.where(weights.sum(axis=0)[:, None] > 0, centroids - centre, 0)
        along = view.values @ offsets.T - centre @ offsets.T
        closeness[view.present] += along - (offsets**2).sum(axis=1) / 2
    return closeness


def label_the_rest(views: Views, labels: Ints) -> Ints:
    """Give the unlabelled their nearest cluster. If nobody has a label, all form one cluster."""
    rows = np.flatnonzero(labels != NO_LABEL)
    return extend_labels(views, rows, labels[rows]) if len(rows) else np.zeros_like(labels)
