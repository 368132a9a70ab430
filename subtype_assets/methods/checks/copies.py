"""Samples that are one measurement twice: equal, rounded, rescaled, or repeated with little noise.

All samples of a tissue correlate highly, and the patients of a distinct subtype more so. What marks
a copy is that it lies several times nearer than different patients ever do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints
from subtype_assets.methods.blocks import moments
from subtype_assets.methods.checks.measured import LARGEST_LOG, Measured, unit_rows
from subtype_assets.methods.seeds import generator

NEAR = 0.25  # of the distance between neighbouring patients
MIN_DISTINCT = 20  # values in a sample; two people may well give the same answers on a form

_LARGEST_SET = 10  # more samples than this, alike but not equal, are a tight subtype
_FALSE_PAIRS = 0.01  # expected in a cohort whose patients vary in only a few ways
_NEIGHBOURS = 20
_ROUNDING = 1e-3  # single precision tells no smaller distance from zero
_ALL_PAIRS, _LEAF, _TREES, _PROJECTIONS = 2500, 400, 8, 128


@dataclass(frozen=True)
class Copies:
    """For the samples of all cohorts, end to end.

    Attributes
    ----------
    sets
        A number that a sample shares with its copies; -1 if it has none.
    distances
        To its nearest copy, over the usual distance between neighbours. 0 is an exact copy.
    """

    sets: Ints
    distances: Floats


def find_copies(cohorts: Sequence[Measured]) -> Copies:
    """Copies within and between cohorts, whose `columns` must be the same features in order."""
    n = sum(map(len, cohorts))
    sets, distances = np.full(n, NO_LABEL), np.full(n, np.nan)
    if n < 2 or len(cohorts[0].columns) < MIN_DISTINCT:
        return Copies(sets, distances)
    cohorts = [_with_linear_scale_named(cohort) for cohort in cohorts if len(cohort)]
    originals, is_varied = _first_equal(cohorts)
    is_first = originals == np.arange(n)
    links = [(np.flatnonzero(~is_first), originals[~is_first], np.zeros(n - is_first.sum()))]
    distinct = np.flatnonzero(is_first)
    # Each cohort about its own centre undoes a rescaling of features. All about one centre still
    # finds the copies in a cohort that is small, or has another mix of patients.
    for is_pooled in [False, True][: len(cohorts)] if is_varied.any() else []:
        points, sizes = _residuals(cohorts, is_pooled)
        rows = distinct[sizes[distinct] > 0]
        one, other, apart = _near_pairs(points[rows], sizes[rows])
        links.append((rows[one], rows[other], apart))
    one, other, apart = map(np.concatenate, zip(*links, strict=True))
    counts = is_varied[one] | is_varied[other]
    one, other, apart = one[counts], other[counts], apart[counts]
    np.fmin.at(distances, np.concatenate([one, other]), np.tile(apart, 2))
    graph = coo_array((np.ones(len(one)), (one, other)), shape=(n, n))
    components, has_copy = connected_components(graph, directed=False)[1], ~np.isnan(distances)
    sets[has_copy] = np.unique(components[has_copy], return_inverse=True)[1]
    return Copies(sets, distances)


def _with_linear_scale_named(cohort: Measured) -> Measured:
    """Plain numbers that cannot be logarithms are logged, to compare with a copy that is."""
    if cohort.scale != "numeric":
        return cohort
    some = np.nan_to_num(cohort.raw(cohort.typical))
    if some.min() < 0 or np.median(some.max(axis=1)) <= LARGEST_LOG:
        return cohort
    return Measured(cohort.values, "tpm", cohort.rows, cohort.columns)


def _first_equal(cohorts: Sequence[Measured]) -> tuple[Ints, Bools]:
    """For each sample the first with the same values, and whether they are varied enough."""
    seen: dict[bytes, int] = {}
    originals: list[int] = []
    counts = []
    for cohort in cohorts:
        for values in map(cohort.raw, cohort.parts()):
            counts.append(1 + (np.diff(np.sort(values, axis=1), axis=1) > 0).sum(axis=1))
            for row in values:
                originals.append(seen.setdefault(blake2b(row.data).digest(), len(originals)))
    return np.array(originals), np.concatenate(counts) >= MIN_DISTINCT


def _residuals(cohorts: Sequence[Measured], is_pooled: bool) -> tuple[Floats, Floats]:
    """The direction in which each sample departs from the centre, and how far (1 is usual).

    Neither a sample's level nor its gain changes the direction. Many samples are projected at
    random to few dimensions, which keeps their distances within about a tenth.
    """
    n, p = sum(map(len, cohorts)), len(cohorts[0].columns)
    axes = None
    if n > _ALL_PAIRS:
        axes = generator(0, "copies").standard_normal((p, _PROJECTIONS), np.float32)
    directions, sizes = [], []
    for group in [cohorts] if is_pooled else [[cohort] for cohort in cohorts]:
        centre, weights = _centre_and_weights(group)
        lengths = []
        for cohort in group:
            gains, departures = [], []
            for values in map(cohort.logged, cohort.parts()):
                units, gain = unit_rows(values)
                residuals = np.where(np.isnan(values), 0, (units - centre) * weights)
                direction, departure = unit_rows(residuals)
                directions.append(direction if axes is None else unit_rows(direction @ axes)[0])
                gains.append(gain)
                departures.append(departure)
            lengths.append(np.concatenate(departures) * _over_median(np.concatenate(gains)))
        sizes.append(_over_median(np.concatenate(lengths)))
    return np.vstack(directions), np.concatenate(sizes)


def _centre_and_weights(cohorts: Sequence[Measured]) -> tuple[Floats, Floats]:
    values = np.vstack([cohort.logged(cohort.typical) for cohort in cohorts])
    features = moments(np.where(np.isnan(values), np.nan, unit_rows(values)[0]))
    spreads = np.sqrt(features.variances)
    # A feature that hardly varies must not magnify a rounding error.
    weights = 1 / np.maximum(spreads, max(np.median(spreads), spreads.mean() / 10, 1e-12))
    return features.means.astype(np.float32), weights.astype(np.float32)


def _over_median(values: Floats) -> Floats:
    return values / np.median(values[values > 0]) if values.any() else values


def _near_pairs(points: Floats, sizes: Floats) -> tuple[Ints, Ints, Floats]:
    """Pairs much nearer than their own further neighbours, and than the cohort's neighbours.

    The first spares a tight subtype of many, and the second a distant subtype of few.
    """
    n = len(points)
    if n < 6:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    beyond = min(_LARGEST_SET, n // 2) - 1
    neighbours = np.full((n, min(_NEIGHBOURS, n - 1)), np.inf, np.float32)
    pairs = []
    for leaf in leaves(points):
        own = points[leaf]
        squares = np.maximum(2 - 2 * (own @ own.T), _ROUNDING**2)
        np.fill_diagonal(squares, np.inf)
        nearest = np.sort(squares, axis=1)[:, : neighbours.shape[1]]
        neighbours[leaf] = np.minimum(neighbours[leaf], np.sqrt(nearest))
        one, other = np.nonzero(squares < NEAR**2 * nearest[:, [beyond]])
        pairs.append((leaf[one], leaf[other], np.sqrt(squares[one, other])))
    one, other, apart = map(np.concatenate, zip(*pairs, strict=True))
    # Unless there are ten or more small sets, those that make up a whole cohort are its subtypes.
    usual = np.median(neighbours[:, np.clip(n // 10, 2, _LARGEST_SET) - 1] * sizes)
    in_cohort = apart * np.minimum(sizes[one], sizes[other]) / usual
    locally = apart / np.minimum(neighbours[one, beyond], neighbours[other, beyond])
    ratios = np.maximum(in_cohort, locally)
    is_near = ratios < _limit(neighbours)
    return one[is_near], other[is_near], ratios[is_near]


def _limit(neighbours: Floats) -> float:
    """`NEAR`, or less where patients vary in so few ways that some come that near by chance.

    In d dimensions, j log(r[j + 1] / r[j]) is exponential with mean 1 / d for the distances r to
    successive neighbours, and a neighbour falls within a share s of the way with chance s ** d.
    """
    steps = np.diff(np.log(neighbours), axis=1) * np.arange(1, neighbours.shape[1])
    inverse_dimension = float(np.median(steps)) / np.log(2)
    return min(NEAR, (_FALSE_PAIRS / (len(neighbours) * _LARGEST_SET)) ** inverse_dimension)


def leaves(points: Floats) -> Iterator[Ints]:
    """Groups within which all pairs are compared: everyone, or the leaves of random trees.

    Near points seldom part at a random cut, so they share a leaf in at least one tree.
    """
    if len(points) <= _ALL_PAIRS:
        yield np.arange(len(points))
        return
    random = generator(0, "trees")
    for _ in range(_TREES):
        groups = [np.arange(len(points))]
        while len(groups[0]) > _LEAF:
            along = points @ random.standard_normal(points.shape[1], np.float32)
            ordered = (leaf[np.argsort(along[leaf])] for leaf in groups)
            groups = [half for leaf in ordered for half in np.array_split(leaf, 2)]
        yield from groups
