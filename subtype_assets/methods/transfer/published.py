"""Someone else's centroids or templates, applied as their authors' software applies them."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.stats import rankdata

from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints, Texts
from subtype_assets.methods.error_rates import FDR
from subtype_assets.methods.prepare.normalise import LINEAR_SCALES
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.transfer.base import ratio
from subtype_assets.methods.transfer.rules import NearestTemplate, PearsonCentroid
from subtype_assets.methods.transfer.templates import template_p_values

Centring = Literal["none", "median", "mean", "z", "robust"]

MIN_COVERAGE = 0.5

_PSEUDO_COUNT = 0.25
_MARGIN = 1.5
_NONE = np.array(None)


@dataclass(frozen=True)
class Scaling(Fitted):
    """What a rule takes from a cohort. Fitted on one and applied to another, it is frozen.

    Attributes
    ----------
    quantiles
        Of log counts, where samples are quantile normalised, as CMScaller does for templates.
    """

    centres: Floats
    spreads: Floats
    quantiles: Floats | None

    @classmethod
    def fit(cls, values: Floats, scale: str, centring: Centring, has_templates: bool) -> Self:
        quantiles, ones = None, np.ones(values.shape[1])
        if has_templates and scale == "counts" and centring != "none":
            quantiles = np.sort(np.log2(np.nan_to_num(values) + _PSEUDO_COUNT), axis=1).mean(axis=0)
        if centring == "none":
            return cls(0 * ones, ones, None)
        logged = cls(0 * ones, ones, quantiles).transform(values, scale)
        is_known = np.isfinite(logged).sum(axis=0) > 1
        known, (centres, spreads) = logged[:, is_known], np.full((2, len(ones)), np.nan)
        if centring == "robust":  # genefu's: the central 95% of each gene goes to -1 and 1
            low, high = np.nanquantile(known, [0.025, 0.975], axis=0)
            centres[is_known], spreads[is_known] = (low + high) / 2, (high - low) / 2
        else:
            centres[is_known] = (np.nanmedian if centring == "median" else np.nanmean)(
                known, axis=0
            )
            spreads[is_known] = np.nanstd(known, axis=0, ddof=1) if centring == "z" else 1
        return cls(centres, spreads, quantiles)

    def transform(self, values: Floats, scale: str) -> Floats:
        """Each row on its own."""
        logged = values.astype(np.float64, order="C")
        if self.quantiles is not None:
            for row in logged:
                is_known = ~np.isnan(row)
                places = (rankdata(row[is_known]) - 1) / max(is_known.sum() - 1, 1)
                row[is_known] = np.interp(places, np.linspace(0, 1, len(row)), self.quantiles)
        elif scale in LINEAR_SCALES:
            logged *= 1e6 / np.maximum(np.nansum(logged, axis=1, keepdims=True), 1e-12)
            logged = np.log2(logged + 1)
        return ratio(logged - self.centres, self.spreads)


@dataclass(frozen=True)
class PublishedCalls:
    """For each patient: the class, its correlation or cosine, and why there is no call, or None.

    `is_measured` is patients by the classifier's genes.
    """

    classes: np.ndarray
    scores: Floats
    p_values: Floats
    reasons: np.ndarray
    is_measured: Bools


def are_centred(centroids: Floats) -> bool:
    """Whether classes by genes were made from centred data: a gene's level is then near zero."""
    return bool(np.mean(centroids.mean(axis=0) ** 2) < centroids.var(axis=0).mean())


@dataclass(frozen=True)
class PublishedClassifier(Fitted):
    """A published table, matched to one cohort's features and scaled as that cohort is.

    Attributes
    ----------
    ids, scale
        Of those features, from all of which a template's null is drawn.
    profiles, columns
        Classes by genes; and each gene's place among the features, or -1.
    is_frozen
        Whether a call is the same in any company. Otherwise the scaling is that of the patients who
        are called, and a template's p-value is adjusted across them.
    limit
        On a patient's distance from frozen centres, which suit only their own platform.
    """

    ids: dict[str, Texts]
    scale: str
    scaling: Scaling
    classes: list[str]
    profiles: Floats
    columns: Ints
    rule: str
    min_score: float | None
    is_frozen: bool
    limit: float | None = None

    def limited_to(self, delivered: Floats) -> Self:
        """It then calls nobody who lies much further from the centres than any of these do."""
        genes = self._genes(self.scaling.transform(delivered, self.scale))
        return replace(self, limit=_MARGIN * float(np.fmax.reduce(self._distances(genes))))

    def call(self, delivered: Floats) -> PublishedCalls:
        """The nearest class, for patients by the features of `ids`."""
        scaled = self.scaling.transform(delivered, self.scale)
        values, profiles = self._genes(scaled), self.profiles
        p_values = np.full(len(values), np.nan)
        zeros, ones = np.outer([0, 1], np.ones(len(self.columns)))
        if self.rule == "template":
            profiles = profiles - profiles[::-1] if len(profiles) == 2 else profiles
            likeness = NearestTemplate(zeros, ones, profiles).similarities(values)
            p_values = template_p_values(values, profiles, scaled)
        elif self.rule == "pearson":
            likeness = PearsonCentroid(zeros, ones, profiles).similarities(values)
        else:
            likeness = np.vstack([_spearman(row, profiles) for row in values])
        scores, is_measured = likeness.max(axis=1), np.isfinite(values)
        adjusted = p_values if self.is_frozen else benjamini_hochberg(p_values)
        bars = {
            "low_coverage": np.isnan(scores) | (is_measured.mean(axis=1) < MIN_COVERAGE),
            "unlike_centres": self._distances(values) > (self.limit or np.inf),
            "low_score": scores < (-np.inf if self.min_score is None else self.min_score),
            "not_significant": adjusted > FDR,
        }
        reasons = np.select(list(bars.values()), list(bars), "")
        classes = np.array([*self.classes, None])[
            np.where(reasons == "", likeness.argmax(axis=1), NO_LABEL)
        ]
        return PublishedCalls(
            classes, scores, p_values, np.where(reasons == "", _NONE, reasons), is_measured
        )

    def _genes(self, scaled: Floats) -> Floats:
        return np.where(self.columns >= 0, scaled.take(self.columns, axis=1), np.nan)

    def _distances(self, genes: Floats) -> Floats:
        """Each patient's mean square; less their overall level, where the rule ignores that."""
        counts = np.isfinite(genes).sum(axis=1).astype(np.float64)
        level = ratio(np.nansum(genes, axis=1), counts) * (self.rule != "template")
        return ratio(np.nansum((genes - level[:, None]) ** 2, axis=1), counts)


def _spearman(row: Floats, centroids: Floats) -> Floats:
    """Both sides are ranked among the genes that this patient has."""
    is_known = ~np.isnan(row)
    ranks = rankdata(np.vstack([row, centroids])[:, is_known], axis=1)
    return PearsonCentroid(0 * ranks[0], 0 * ranks[0] + 1, ranks[1:]).similarities(ranks[:1])
