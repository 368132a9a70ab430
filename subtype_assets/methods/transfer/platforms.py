"""Fitting, once for each cohort, what a locked model needs to call its patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats, Texts
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.prepare.network.alignment import ReferenceAlignment
from subtype_assets.methods.prepare.normalise import LINEAR_SCALES, Normaliser
from subtype_assets.methods.transfer.calibration import Calibration, is_same_platform
from subtype_assets.methods.transfer.caller import NO_CALIBRATION, Training
from subtype_assets.methods.transfer.case_mix import UnclearGuide
from subtype_assets.methods.transfer.model import LockedModel, LockedView, Platform, Route

_INSTRUMENTS = ("mixed", "qlq_items", "binary")
_MANY_FEATURES = 50
_MANY_PATIENTS = 10


@dataclass(frozen=True)
class Delivery:
    """One view of a cohort, in the model's columns. A patient who lacks it has an empty row."""

    values: Floats
    references: Floats
    scale: str
    batch: str | None


@dataclass(frozen=True)
class Origin:
    """What is needed of discovery: each clustered view's values and guide, and the training set."""

    values: Mapping[str, Floats]
    guides: Mapping[str, Texts | None]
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
    deliveries: Mapping[str, Delivery],
    guide: Texts | None,
    origin: Origin | None,
    seed: int,
) -> Fit:
    """A cohort that cannot be called gets a platform that refuses. Calibration needs `origin`."""
    routes, problem = {}, None
    for view in (view for view in model.views if view.delivered in deliveries):
        delivery = deliveries[view.delivered]
        routes[view.delivered] = route = _plain_route(view, delivery)
        if origin:
            try:
                line = _line(view, delivery, route, guide, origin, seed)
                routes[view.delivered] = replace(route, line=line)
            except UnclearGuide as unclear:
                problem = unclear.advice(origin.guide_name)
            except InputError as error:
                problem = str(error)
    fit = apply_platform(model, deliveries, Platform(routes))
    if problem:
        return _refused(fit, problem, NO_CALIBRATION)
    is_calibrated = any(route.line for route in routes.values())
    training = origin.training if origin else None
    carried = model.caller.carry(_measured(fit.features), is_calibrated, training, seed)
    fit = replace(fit, platform=Platform(routes, carried.derived), kappa=carried.kappa)
    return _refused(fit, carried.problem, carried.refusal) if carried.problem else fit


def apply_platform(model: LockedModel, deliveries: Mapping[str, Delivery], given: Platform) -> Fit:
    """A cohort on a platform that is already fitted."""
    values = {view: delivery.values for view, delivery in deliveries.items()}
    features = model.features(len(next(iter(values.values()))), values, given)
    return Fit(given, features, float(model.caller.coverage(_measured(features)[None])[0]))


def _measured(features: Floats) -> Bools:
    return np.asarray(np.isfinite(features).any(axis=0))


def _plain_route(view: LockedView, delivery: Delivery) -> Route:
    if delivery.scale in view.harmonisation.normalisers:
        return view.route(delivery.scale, delivery.batch)
    values = delivery.values[np.isfinite(delivery.values).any(axis=1)]
    return Route(delivery.scale, normaliser=_own_normaliser(values, delivery.scale, view.lengths))


def _own_normaliser(values: Floats, scale: str, lengths: Floats | None) -> Normaliser:
    """It enters releases, so it may hold neither a patient's values nor the mean of a few."""
    fitted = Normaliser.fit(values, scale, lengths)
    if fitted.shares is None or len(values) >= _MANY_PATIENTS:
        return fitted.for_storage(values)
    is_measured = np.isfinite(fitted.transform(values)).any(axis=0)
    return replace(fitted, shares=is_measured / is_measured.sum(), tmm=None)


def _line(
    view: LockedView,
    delivery: Delivery,
    route: Route,
    guide: Texts | None,
    origin: Origin,
    seed: int,
) -> Calibration | ReferenceAlignment | None:
    """None if discovery's frozen parameters suit the cohort."""
    if delivery.batch in origin.batches and not route.normaliser:
        return None
    if view.stage:
        return ReferenceAlignment.fit(view.stage, view.harmonise(delivery.references, route))
    scales = {route.scale, *view.harmonisation.normalisers}
    if scales & set(_INSTRUMENTS) or ("numeric" in scales and view.width < _MANY_FEATURES):
        return None  # An age or a score means the same everywhere.
    present = np.isfinite(delivery.values).any(axis=1)
    values = view.harmonise(delivery.values[present], route)
    discovery = _filled(origin.values[view.name])
    if len(values) < _MANY_PATIENTS and delivery.batch not in origin.batches:
        raise InputError(_too_few(view, origin))
    # Even within discovery's batch, a few patients cannot show that logs and counts are alike.
    can_tell = scales <= set(LINEAR_SCALES) or len(values) >= _MANY_PATIENTS
    if can_tell and is_same_platform(values, discovery, seed):
        return None
    own = None if guide is None else guide[present]
    return Calibration.fit(values, discovery, own, origin.guides[view.name], seed)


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
