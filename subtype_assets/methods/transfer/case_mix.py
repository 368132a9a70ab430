"""Which discovery patients a cohort from another platform should be compared with."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.optimize import nnls

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints, Texts
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.space import centres, subsample
from subtype_assets.methods.transfer.base import draw_labelled, read_columns
from subtype_assets.methods.transfer.guide_levels import match_strata
from subtype_assets.methods.transfer.shape import Shape, likely_tilts, prior_tilts
from subtype_assets.native import one_native_thread

MIN_PATIENTS = 10

Declared: TypeAlias = Floats | Literal["discovery"] | None

_FEATURES, _PATIENTS = 1000, 600
_MAX_DOUBT = 0.15
_ONE_SUBTYPE, _AS_EXPECTED = 0.85, 0.7
_STRONG = 4  # a log likelihood ratio


class UnknownMix(InputError):
    """The cohort's measurements leave its mix of subtypes open."""


@dataclass(frozen=True)
class Known:
    """Discovery's patients: their values, with none missing, their labels and their guide."""

    values: Floats
    labels: Ints
    guide: Texts | None = None


@dataclass(frozen=True)
class CaseMix:
    """A cohort's mix, as weights that sum to one over discovery's patients.

    Attributes
    ----------
    is_used
        The cohort's patients to whom it applies: not those of an unknown level of the guide.
    doubts
        Other mixes that the cohort may well have, by subtypes, less this one.
    matches
        The discovery level taken for each level of the cohort's guide.
    """

    weights: Floats
    is_used: np.ndarray
    doubts: Floats
    matches: dict[str, str]


def establish_mix(
    values: Floats, guide: Texts | None, known: Known, declared: Declared, seed: int
) -> CaseMix:
    """The guide gives the shares of its levels, and the cohort's shape those within each level.

    `declared` replaces the latter: by discovery's shares, or by a share for each subtype.

    Raises
    ------
    UnknownMix
        If the mixes that fit would give too many patients different subtypes.
    """
    new, old = _comparable(values, known.values)
    if isinstance(declared, np.ndarray):
        guide = None
    own, strata, matches = match_strata(new, old, guide, known.guide, seed)
    is_used, labels, k = own != NO_LABEL, known.labels, int(known.labels.max()) + 1
    if (n := np.count_nonzero(is_used)) < MIN_PATIENTS:
        raise InputError(
            f"Calibrating another platform needs at least {MIN_PATIENTS} patients, and the "
            f"cohort has {n} that can be used. Add more patients measured the same way."
        )
    levels = np.bincount(own[is_used], minlength=strata.max() + 1)
    if declared is None:
        odds = _likely_odds(new[is_used], old, labels, strata, levels, seed)
    elif isinstance(declared, str):
        odds = np.ones((1, k))
    else:
        odds = declared[None, :k] / np.maximum(np.bincount(labels + 1)[1:], 1)
    draws = np.array([_weights(own, labels, strata, levels) for own in odds])
    shares = np.array([np.bincount(labels + 1, own)[1:] for own in draws])
    return CaseMix(draws.mean(axis=0), is_used, shares - shares.mean(axis=0), matches)


def is_displaced(values: Floats, known: Known, seed: int) -> bool:
    """Whether a cohort's shape belies the mix that its values, taken as they are, would give it.

    That is so when a cohort of one subtype was centred on discovery's means, for example.
    """
    new, old = _comparable(values, known.values)
    rows, classes, codes = _drawn(known.labels, seed)
    if not (shape := _shape(new, old[rows], codes, seed)):
        return False
    # The mix whose mean is nearest the cohort's. A last, heavy equation makes it sum to one.
    apart = centres(old[rows].astype(np.float64), codes) - new.mean(axis=0)
    terms = np.vstack([apart.T, np.full(len(classes), heavy := 100 * np.linalg.norm(apart))])
    sizes, seen = np.bincount(codes), nnls(terms, np.append(0 * apart[0], heavy))[0] + 0.003
    others = sizes * np.exp(2 * prior_tilts(len(classes), generator(seed, "displaced"))[0][2::4])
    mixes = np.vstack([seen, others])
    mixes /= mixes.sum(axis=1, keepdims=True)
    with one_native_thread():
        fits = np.array([shape.log_likelihood((mix / sizes)[codes]) for mix in mixes])
    moved = np.abs(mixes[fits.argmax()] - mixes[0]).sum() / 2
    return bool(fits.max() - fits[0] > _STRONG and moved > _MAX_DOUBT)


def _likely_odds(
    new: Floats, old: Floats, labels: Ints, strata: Ints, levels: Ints, seed: int
) -> Floats:
    """Draws by subtypes: how much likelier each is here than in discovery, within a level."""
    rows, classes, codes = _drawn(labels, seed)
    if not (shape := _shape(new, old[rows], codes, seed)):
        raise UnknownMix("too few of its features vary")
    stands_for = np.bincount(labels + 1)[1:][classes] / np.bincount(codes)

    def weigh(tilt: Floats) -> Floats:
        return _weights(stands_for * np.exp(tilt), codes, strata[rows], levels)

    with one_native_thread():
        rng = generator(seed, "case mix")
        tilts = likely_tilts(lambda tilt: shape.log_likelihood(weigh(tilt)), len(classes), rng)
        draws = np.array([weigh(tilt) for tilt in tilts])
        called = np.array([shape.classes(weights) for weights in draws])
    doubt = np.mean(called != shape.classes(draws.mean(axis=0)))
    shares, expected = (np.bincount(codes, w) for w in (draws.mean(axis=0), weigh(0 * tilts[0])))
    if shares.max() > _ONE_SUBTYPE and expected[shares.argmax()] < _AS_EXPECTED:
        raise UnknownMix("nearly all of its patients seem to be of one subtype, which could be any")
    if doubt > _MAX_DOUBT:
        raise UnknownMix(f"the mixes that fit it disagree on {doubt:.0%} of its patients")
    odds = np.zeros((len(tilts), labels.max() + 1))
    odds[:, classes] = np.exp(tilts)
    return odds


def _comparable(values: Floats, discovery: Floats) -> tuple[Floats, Floats]:
    """Both, filled, in those shared features that vary most in discovery."""
    variances = discovery[subsample(len(discovery), 2000, 0)].var(axis=0)
    shared = np.flatnonzero(np.isfinite(values).any(axis=0) & np.isfinite(variances))
    chosen = shared[np.argsort(-variances[shared], kind="stable")[:_FEATURES]]
    new = read_columns(values, chosen)
    return np.where(np.isnan(new), np.nanmean(new, axis=0), new), discovery.take(chosen, axis=1)


def _drawn(labels: Ints, seed: int) -> tuple[Ints, Ints, Ints]:
    rows = draw_labelled(labels, _PATIENTS, seed)
    return rows, *np.unique(labels[rows], return_inverse=True)


def _shape(new: Floats, old: Floats, codes: Ints, seed: int) -> Shape | None:
    new = new[subsample(len(new), _PATIENTS, seed)]
    varies = (np.ptp(new, axis=0) > 0) & (np.ptp(old, axis=0) > 0)
    if varies.sum() < 2:
        return None
    return Shape(new[:, varies], old[:, varies].astype(np.float64), codes, seed)


def _weights(odds: Floats, labels: Ints, strata: Ints, levels: Ints) -> Floats:
    """Each level of the guide gets the cohort's share of it, divided by its subtypes' odds."""
    weights = np.append(odds, 0)[labels]
    totals = np.bincount(strata + 1, weights, len(levels) + 1)
    weights *= (np.append(0, levels) / np.maximum(totals, 1e-300))[strata + 1]
    return weights / weights.sum()
