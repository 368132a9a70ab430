"""Someone else's centroids or templates, applied as their authors' software applies them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.stats import rankdata

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.prepare.normalise import LINEAR_SCALES
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.transfer.base import ratio
from subtype_assets.methods.transfer.rules import NearestTemplate, PearsonCentroid
from subtype_assets.methods.transfer.templates import template_p_values

Centring = Literal["none", "median", "mean", "z", "robust"]

MIN_COVERAGE = 0.5
MAX_FDR = 0.05

_PSEUDO_COUNT = 0.25


@dataclass(frozen=True)
class Scaling:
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
    """For each patient: the class or -1, its correlation or cosine, and why there is no call."""

    labels: Ints
    scores: Floats
    p_values: Floats
    reasons: np.ndarray


def are_centred(centroids: Floats) -> bool:
    """Whether classes by genes were made from centred data: a gene's level is then near zero."""
    return bool(np.mean(centroids.mean(axis=0) ** 2) < centroids.var(axis=0).mean())


def call_published(
    scaled: Floats,
    columns: Ints,
    profiles: Floats,
    rule: str,
    min_score: float | None,
    is_alone: bool,
) -> PublishedCalls:
    """The nearest of `profiles`, which are classes by genes.

    Parameters
    ----------
    scaled
        Patients by all features, from which a template's null is drawn.
    columns
        For each gene its column there, or -1.
    is_alone
        Whether a template's p-value counts as it is, and is not adjusted across the patients.
    """
    values = np.where(columns >= 0, scaled.take(columns, axis=1), np.nan)
    p_values, (zeros, ones) = np.full(len(values), np.nan), np.outer([0, 1], np.ones(len(columns)))
    if rule == "template":
        profiles = profiles - profiles[::-1] if len(profiles) == 2 else profiles
        likeness = NearestTemplate(zeros, ones, profiles).similarities(values)
        p_values = template_p_values(values, profiles, scaled)
    elif rule == "pearson":
        likeness = PearsonCentroid(zeros, ones, profiles).similarities(values)
    else:
        likeness = np.vstack([_spearman(row, profiles) for row in values])
    scores = likeness.max(axis=1)
    bars = {
        "low_coverage": np.isnan(scores) | (np.isfinite(values).mean(axis=1) < MIN_COVERAGE),
        "low_score": scores < (-np.inf if min_score is None else min_score),
        "not_significant": (p_values if is_alone else benjamini_hochberg(p_values)) > MAX_FDR,
    }
    reasons = np.select(list(bars.values()), list(bars), "")
    labels = np.where(reasons == "", likeness.argmax(axis=1), NO_LABEL)
    return PublishedCalls(labels, scores, p_values, reasons)


def _spearman(row: Floats, centroids: Floats) -> Floats:
    """Both sides are ranked among the genes that this patient has."""
    is_known = ~np.isnan(row)
    ranks = rankdata(np.vstack([row, centroids])[:, is_known], axis=1)
    return PearsonCentroid(0 * ranks[0], 0 * ranks[0] + 1, ranks[1:]).similarities(ranks[:1])
