"""Keeping a consensus from calling a handful of patients a subtype."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints, number_by_size
from subtype_assets.methods.ensembles.base import Consensus, Voter
from subtype_assets.methods.ensembles.tally import settle
from subtype_assets.methods.extension import closeness_to_clusters, label_the_rest
from subtype_assets.methods.selection.thresholds import default_min_size
from subtype_assets.methods.space import centres
from subtype_assets.methods.views import View, Views

_HANDFUL = 5
_FAR = 2.0  # times the usual distance from a patient to the nearest centre
_LEADING, _FAR_OUT = 8, 4.0  # components, and standard deviations along one


def least_size(n_patients: int, min_size: int | None) -> int:
    """The fewest patients in a subtype. It always leaves room for two."""
    if min_size is None:
        return default_min_size(n_patients) if n_patients >= 2 * _HANDFUL else 1
    return min(min_size, n_patients // 2)


def strays(views: Views, consensus: Mapping[int, Consensus], k: int, least: int) -> Bools:
    """Patients who take up a cluster that cannot be a subtype.

    They are those of any small cluster at the chosen k. At another k they are a handful far from
    everyone, who would cost that k a real cluster and so keep it from being chosen.
    """
    is_stray = _in_small(consensus[k].labels, least)
    for found in consensus.values():
        is_few = _in_small(found.labels, min(least, _HANDFUL))
        for view in views if is_few.any() else []:
            labels = np.where(is_few, NO_LABEL, found.labels)[view.present]
            is_stray[view.present] |= is_few[view.present] & _is_far(view, labels)
    return is_stray


def outlying(scores: Floats, is_aside: Bools) -> Bools:
    """Those set aside who lie far out on a leading component, which they take from the others.

    The rest stay for the verdict: taken from inside a cloud, they would leave a gap there.
    """
    others = scores[~is_aside, :_LEADING]
    distances = np.abs(scores[:, :_LEADING] - others.mean(axis=0))
    return is_aside & (distances > _FAR_OUT * others.std(axis=0)).any(axis=1)


def for_everyone(found: Consensus, views: Views, rows: Ints) -> Consensus:
    """A consensus of the patients at `rows`. The others join the nearest cluster, with no vote."""
    if len(rows) == views.n_patients:
        return found
    labels, confidence = np.full(views.n_patients, NO_LABEL), np.zeros(views.n_patients)
    votes = np.full((len(found.votes), views.n_patients), NO_LABEL)
    labels[rows], confidence[rows], votes[:, rows] = found.labels, found.confidence, found.votes
    labels = label_the_rest(views, labels)
    names = number_by_size(np.concatenate([labels, np.arange(max(labels.max(), votes.max()) + 1)]))
    renamed = np.append(names[views.n_patients :], NO_LABEL)
    return replace(found, labels=renamed[labels], confidence=confidence, votes=renamed[votes])


def without_small(found: Consensus, voters: Sequence[Voter], views: Views, least: int) -> Consensus:
    """Dissolve small clusters, from the smallest, into those nearest to each patient.

    Two clusters are not made one: the smaller takes in the patients nearest to it instead.
    """
    labels = found.labels
    while (sizes := np.bincount(labels)).min() < least:
        is_smallest = labels == len(sizes) - 1
        if len(sizes) > 2:
            labels = label_the_rest(views, np.where(is_smallest, NO_LABEL, labels))
        else:
            pull = np.diff(closeness_to_clusters(views, labels), axis=1)[:, 0]
            labels = labels.copy()
            labels[np.lexsort((-pull, ~is_smallest))[:least]] = 1
        labels = number_by_size(labels)
    if labels is found.labels:
        return found
    settled = settle(labels, voters, views)
    return replace(found, labels=settled.labels, confidence=settled.confidence, votes=settled.votes)


def _in_small(labels: Ints, least: int) -> Bools:
    return np.bincount(labels)[labels] < least


def _is_far(view: View, labels: Ints) -> Bools:
    if (labels == NO_LABEL).all():
        return np.zeros(len(labels), bool)
    means = centres(view.values, labels)[np.unique(labels[labels != NO_LABEL])]
    squares = cdist(view.values, means, "sqeuclidean").min(axis=1)
    return squares > _FAR**2 * np.median(squares)
