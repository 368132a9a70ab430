"""The rules by which a patient is given a class. All use discovery's means, never the cohort's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import STRIPE, blocks
from subtype_assets.methods.space import centres
from subtype_assets.methods.transfer.base import Rule, ratio, row_products
from subtype_assets.methods.transfer.discriminant import Discriminant
from subtype_assets.methods.transfer.templates import template_p_values

_MARKERS = 200
_PAIR_CANDIDATES = 50
_PAIRS = 20


@dataclass(frozen=True)
class EuclideanCentroid(Rule):
    """The nearest class mean. It keeps a patient's overall level, so it suits severity scales."""

    centroids: Floats

    @classmethod
    def fit(cls, values: Floats, labels: Ints) -> tuple[Self, Ints]:
        return cls(centres(values, labels)), np.arange(values.shape[1])

    def similarities(self, values: Floats) -> Floats:
        centroids = self.centroids.astype(np.float64)
        products = np.empty((len(values), len(centroids)))
        for rows in blocks(len(values), values.shape[1], STRIPE):
            products[rows] = row_products(values[rows], centroids)
        squares = centroids**2
        lengths = np.tile(squares.sum(axis=1), (len(values), 1))
        has_gaps = np.isnan(products[:, 0])
        if has_gaps.any():
            is_measured = ~np.isnan(values[has_gaps])
            products[has_gaps] = row_products(np.where(is_measured, values[has_gaps], 0), centroids)
            measured = row_products(is_measured.astype(np.float64), squares)
            lengths[has_gaps] = np.where(is_measured.any(axis=1, keepdims=True), measured, np.nan)
        return 2 * products - lengths


@dataclass(frozen=True)
class PearsonCentroid(Rule):
    """The most correlated class mean of the standardised features; needs three of them."""

    mean: Floats
    scale: Floats
    centroids: Floats

    @classmethod
    def fit(cls, values: Floats, labels: Ints) -> tuple[Self, Ints]:
        mean, scale = values.mean(axis=0), values.std(axis=0)
        return cls(mean, scale, (centres(values, labels) - mean) / scale), np.arange(len(mean))

    def similarities(self, values: Floats) -> Floats:
        measured = (~np.isnan(values)).astype(np.float64)
        count = measured.sum(axis=1, keepdims=True)
        count[count < 3] = np.nan
        profile = np.where(measured, (values - self.mean) / self.scale, 0)
        profile -= measured * (profile.sum(axis=1, keepdims=True) / count)
        squares = row_products(measured, self.centroids**2)
        squares -= row_products(measured, self.centroids) ** 2 / count
        lengths = np.sqrt(np.maximum(squares, 0) * (profile**2).sum(axis=1, keepdims=True))
        return ratio(row_products(profile, self.centroids), lengths)


@dataclass(frozen=True)
class NearestTemplate(Rule):
    """Hoshida's (2010) nearest template: the cosine with each class's raised markers.

    A model that is not `is_tested` gives no p-values, and so calls everyone.
    """

    mean: Floats
    scale: Floats
    templates: Floats
    is_tested: bool = False

    @classmethod
    def fit(cls, values: Floats, labels: Ints) -> tuple[Self, Ints]:
        mean, scale = values.mean(axis=0), values.std(axis=0)
        raised = (centres(values, labels) - mean) / scale
        templates = np.zeros_like(raised)
        for label, template in enumerate(templates):
            own = np.flatnonzero(raised.argmax(axis=0) == label)
            template[own[np.argsort(-raised[label, own], kind="stable")[:_MARKERS]]] = 1
        used = np.flatnonzero(templates.any(axis=0))
        if len(templates) == 2:
            templates = templates - templates[::-1]
        return cls(mean[used], scale[used], templates.take(used, axis=1), True), used

    def similarities(self, values: Floats) -> Floats:
        is_measured = ~np.isnan(values)
        profile = np.where(is_measured, (values - self.mean) / self.scale, 0)
        markers = np.maximum(row_products(is_measured.astype(np.float64), self.templates**2), 1)
        lengths = np.sqrt(markers * (profile**2).sum(axis=1, keepdims=True))
        return ratio(row_products(profile, self.templates), lengths)

    def p_values(self, values: Floats) -> Floats | None:
        if not self.is_tested:
            return None
        profile = (values - self.mean) / self.scale
        return template_p_values(profile, self.templates, profile)


@dataclass(frozen=True)
class RankPairs(Rule):
    """Naive Bayes on "this feature exceeds that one", as in AIMS (Paquet and Hallett 2015).

    Each class gives 20 pairs. No increasing transform of a patient's values changes the call.
    The features must be uncentred and share a unit.
    """

    pairs: Ints
    chances: Floats

    @classmethod
    def fit(cls, values: Floats, labels: Ints) -> tuple[Self, Ints]:
        raised = (centres(values, labels) - values.mean(axis=0)) / values.std(axis=0)
        found = [_best_pairs(values, labels == c, row) for c, row in enumerate(raised)]
        pairs = np.unique(np.vstack(found), axis=0)
        holds = (values[:, pairs[:, 0]] > values[:, pairs[:, 1]]).astype(np.float64)
        sizes = np.bincount(labels)[:, None]
        used = np.unique(pairs)
        chances = (centres(holds, labels) * sizes + 1) / (sizes + 2)
        return cls(np.searchsorted(used, pairs), chances), used

    def similarities(self, values: Floats) -> Floats:
        first, second = (values.take(side, axis=1) for side in self.pairs.T)
        holds, fails = (first > second).astype(np.float64), (first <= second).astype(np.float64)
        evidence = row_products(holds, np.log(self.chances))
        evidence += row_products(fails, np.log1p(-self.chances))
        return np.where((holds + fails).any(axis=1, keepdims=True), evidence, np.nan)


def _best_pairs(values: Floats, is_member: Bools, raised: Floats) -> Ints:
    """Pairs that share no feature and whose order best tells one class from the rest."""
    order = np.argsort(-raised, kind="stable")
    width = int(np.clip(len(order) // 2, 1, _PAIR_CANDIDATES))
    up, down = order[:width], order[-width:]
    weights = is_member / is_member.sum() - ~is_member / (~is_member).sum()
    lowered = values[:, down]
    merit = np.array([weights @ (values[:, [feature]] > lowered) for feature in up])
    pairs = []
    for _ in range(min(_PAIRS, width)):
        row, column = divmod(int(merit.argmax()), width)
        pairs.append((up[row], down[column]))
        merit[row], merit[:, column] = -np.inf, -np.inf
    return np.array(pairs)


RULES: dict[str, type[Rule]] = {
    "euclidean": EuclideanCentroid,
    "pearson": PearsonCentroid,
    "template": NearestTemplate,
    "rank": RankPairs,
    "discriminant": Discriminant,
}
