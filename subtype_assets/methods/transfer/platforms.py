"""Fitting, once for each cohort, what a locked model needs to call its patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats, Texts
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.prepare.network.alignment import ReferenceAlignment
from subtype_assets.methods.prepare.normalise import LINEAR_SCALES, Normaliser
from subtype_assets.methods.prepare.zeros import filled_features, without_zeros
from subtype_assets.methods.space import MANY_FEATURES
from subtype_assets.methods.transfer.calibration import Calibration, is_same_platform
from subtype_assets.methods.transfer.caller import NO_CALIBRATION, UNKNOWN_MIX, Doubt, Training
from subtype_assets.methods.transfer.case_mix import (
    CaseMix,
    Declared,
    Known,
    UnknownMix,
    establish_mix,
    is_displaced,
)
from subtype_assets.methods.transfer.guide_levels import UnclearGuide
from subtype_assets.methods.transfer.model import LockedModel, LockedView, Platform, Route

_INSTRUMENTS = ("mixed", "qlq_items", "binary")
_MANY_PATIENTS = 10
_UNKNOWN_MIX = (
    "It was measured otherwise than discovery, and calibrating it takes its mix of subtypes, which "
    "could not be established: {}. If its patients were chosen as discovery's were, add "
    "`case_mix: {{COHORT: discovery}}` to the study. Otherwise give both cohorts a `guide` that "
    "tells the subtypes apart, or declare their shares under `case_mix` in a study of a release."
)


@dataclass(frozen=True)
class CohortView:
    """One view of a cohort, in the model's columns. A patient who lacks it has an empty row."""

    values: Floats
    references: Floats
    scale: str
    batch: str | None


@dataclass(frozen=True)
class Origin:
    """What is needed of discovery: each clustered view, who has it, the guide, the training set."""

    values: Mapping[str, Floats]
    present: Mapping[str, Bools]
    guide: Texts | None
    guide_name: str
    batches: set[str]
    training: Training


@dataclass(frozen=True)
class Fit:
    """A platform, the cohort's features on it, and what a reader should know of it.

    Attributes
    ----------
    coverage
        The share of the model's own features that the cohort measures.
    kappa
        Cross-validated in discovery, for the classifier that the cohort gets.
    """

    platform: Platform
    features: Floats
    coverage: float
    kappa: float = np.nan
    problem: str | None = None


def fit_platform(
    model: LockedModel,
    deliveries: Mapping[str, CohortView],
    guide: Texts | None,
    origin: Origin | None,
    seed: int,
    declared: Declared = None,
) -> Fit:
    """A cohort that cannot be called gets a platform that refuses. Calibration needs `origin`."""
    views = [view for view in model.views if view.delivered in deliveries]
    routes = {view.delivered: _plain_route(view, deliveries[view.delivered]) for view in views}
    problem, refusal, mix = None, NO_CALIBRATION, None
    try:
        if origin:
            routes, mix = _with_lines(views, deliveries, routes, guide, origin, declared, seed)
    except UnclearGuide as unclear:
        problem = unclear.advice(origin.guide_name if origin else "")
    except UnknownMix as unknown:
        problem, refusal = _UNKNOWN_MIX.format(unknown), UNKNOWN_MIX
    except InputError as error:
        problem = str(error)
    fit = apply_platform(model, deliveries, Platform(routes))
    if problem and refusal == NO_CALIBRATION:
        return _refused(fit, problem, refusal)
    doubt = Doubt(mix.doubts, int(mix.is_used.sum())) if mix else None
    training = origin.training if origin else None
    carried = model.caller.carry(_measured(fit.features), doubt, training, seed)
    platform = Platform(routes, carried.derived, temper=carried.temper)
    fit = replace(fit, platform=platform, kappa=carried.kappa)
    if carried.problem:  # No declaration would help, so this is the one to tell.
        problem, refusal = carried.problem, carried.refusal
    return _refused(fit, problem, refusal) if problem else fit


def apply_platform(
    model: LockedModel, deliveries: Mapping[str, CohortView], given: Platform
) -> Fit:
    """A cohort on a platform that is already fitted."""
    values = {view: delivery.values for view, delivery in deliveries.items()}
    features = model.features(len(next(iter(values.values()))), values, given)
    return Fit(given, features, float(model.caller.coverage(_measured(features)[None])[0]))


def _measured(features: Floats) -> Bools:
    return np.asarray(np.isfinite(features).any(axis=0))


def _plain_route(view: LockedView, delivery: CohortView) -> Route:
    values, normalisers = (
        delivery.values[_has_view(delivery.values)],
        view.harmonisation.normalisers,
    )
    keeps_zeros = all(own.filled is None for own in normalisers.values())
    found = filled_features(values, delivery.scale)
    filled = None if keeps_zeros or not len(found) else found
    if delivery.scale in normalisers:
        return replace(view.route(delivery.scale, delivery.batch), filled=filled)
    own = _own_normaliser(without_zeros(values, filled), delivery.scale, view.lengths)
    return Route(delivery.scale, normaliser=own, filled=filled)


def _own_normaliser(values: Floats, scale: str, lengths: Floats | None) -> Normaliser:
    """It enters releases, so it may hold neither a patient's values nor the mean of a few."""
    fitted = Normaliser.fit(values, scale, lengths)
    if fitted.shares is None or len(values) >= _MANY_PATIENTS:
        return fitted.for_storage(values)
    is_measured = np.isfinite(fitted.transform(values)).any(axis=0)
    return replace(fitted, shares=is_measured / is_measured.sum(), tmm=None)


def _with_lines(
    views: list[LockedView],
    deliveries: Mapping[str, CohortView],
    routes: dict[str, Route],
    guide: Texts | None,
    origin: Origin,
    declared: Declared,
    seed: int,
) -> tuple[dict[str, Route], CaseMix | None]:
    """The routes, with a line for each view that discovery's frozen parameters do not suit.

    Those views have one case mix between them, read from the patients who have them all.
    """
    routes, foreign = dict(routes), {}
    for view in views:
        name, delivery, route = view.delivered, deliveries[view.delivered], routes[view.delivered]
        if delivery.batch in origin.batches and not route.normaliser:
            continue
        if view.stage:
            line = ReferenceAlignment.fit(view.stage, view.harmonise(delivery.references, route))
            routes[name] = replace(route, line=line)
        elif not _means_the_same(view, route):
            values = view.harmonise(delivery.values, route)
            discovery, present = _filled(origin.values[view.name]), origin.present[view.name]
            known = Known(discovery, origin.training.labels[present])
            if _is_foreign(view, delivery, route, values[_has_view(values)], known, origin, seed):
                foreign[name] = values, discovery, present
    if not foreign:
        return routes, None
    ours = np.all([_has_view(values) for values, _, _ in foreign.values()], axis=0)
    theirs = np.all([present for _, _, present in foreign.values()], axis=0)
    pairs = [(new[ours], old[theirs[present]]) for new, old, present in foreign.values()]
    new, old = _side_by_side(pairs)
    levels = None if origin.guide is None else origin.guide[theirs]
    known = Known(old, origin.training.labels[theirs], levels)
    mix = establish_mix(new, None if guide is None else guide[ours], known, declared, seed)
    for name, (new, old) in zip(foreign, pairs, strict=True):
        calibration = Calibration.fit(new[mix.is_used], old, mix.weights, mix.matches)
        routes[name] = replace(routes[name], line=calibration)
    return routes, mix


def _means_the_same(view: LockedView, route: Route) -> bool:
    """An age or a score does, everywhere."""
    scales = {route.scale, *view.harmonisation.normalisers}
    return bool(scales & set(_INSTRUMENTS)) or ("numeric" in scales and view.width < MANY_FEATURES)


def _is_foreign(
    view: LockedView,
    delivery: CohortView,
    route: Route,
    values: Floats,
    known: Known,
    origin: Origin,
    seed: int,
) -> bool:
    is_few = len(values) < _MANY_PATIENTS
    if is_few and delivery.batch not in origin.batches:
        raise InputError(_too_few(view, origin))
    # Even within discovery's batch, a few patients cannot show that logs and counts are alike.
    if is_few and not {route.scale, *view.harmonisation.normalisers} <= set(LINEAR_SCALES):
        return True
    if not is_same_platform(values, known.values, seed):
        return True
    return not is_few and is_displaced(values, known, seed)


def _has_view(values: Floats) -> Bools:
    return np.asarray(np.isfinite(values).any(axis=1))


def _side_by_side(pairs: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The cohort's views, and discovery's, each with the same say in which features vary most."""
    if len(pairs) == 1:
        return pairs[0]
    units = [np.nanquantile(old.std(axis=0), 0.9) or 1 for _, old in pairs]
    new, old = (
        [side / unit for side, unit in zip(own, units, strict=True)]
        for own in zip(*pairs, strict=True)
    )
    return np.hstack(new), np.hstack(old)


def _too_few(view: LockedView, origin: Origin) -> str:
    batch = min(origin.batches) if len(origin.batches) == 1 else "NAME"
    return (
        f'Under {_MANY_PATIENTS} patients have the view "{view.delivered}": too few to tell their '
        f"platform. If they were measured as discovery was, declare its `batch: {batch}` in the "
        "cohort's file. If as another cohort was, use `subtype classify --like COHORT`."
    )


def _filled(values: Floats) -> Floats:
    if np.isfinite(values.sum()):
        return values
    preparation = Preparation.fit(values)
    filled = values.copy()
    filled[:, preparation.kept] = preparation.transform(values)
    return filled


def _refused(fit: Fit, problem: str, refusal: str) -> Fit:
    """Nothing that was fitted to the cohort is kept."""
    return replace(fit, platform=Platform({}, refusal=refusal), problem=problem)
