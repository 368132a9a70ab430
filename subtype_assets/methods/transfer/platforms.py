"""Fitting, once for each cohort, what a locked model needs to call its patients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Texts
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.prepare.network.alignment import ReferenceAlignment
from subtype_assets.methods.prepare.normalise import LINEAR_SCALES, Normaliser
from subtype_assets.methods.transfer.calibration import Calibration, is_same_platform
from subtype_assets.methods.transfer.case_mix import UnclearGuide
from subtype_assets.methods.transfer.cross_validation import cross_validate
from subtype_assets.methods.transfer.locked import MIN_COVERAGE, LockedClassifier
from subtype_assets.methods.transfer.model import (
    EMPTY,
    NO_CALIBRATION,
    NOT_EVALUABLE,
    LockedModel,
    LockedView,
    Platform,
    RiskRule,
    Route,
    Training,
)

MIN_SHARED = 0.05  # of the classifier's features
MIN_KAPPA_KEPT = 2 / 3  # of the whole classifier's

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
    kappa: float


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
    """The platform of a cohort that cannot be called refuses. A signature needs no `origin`."""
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
    if isinstance(model.caller, RiskRule):
        if not len(model.caller.features):
            return _refused(fit, "The signature is empty.", EMPTY)
        if fit.coverage == 1:
            return fit
        return _refused(fit, f"It measures {fit.coverage:.0%} of the signature's genes, not all.")
    assert origin
    is_calibrated = any(route.line for route in routes.values())
    if fit.coverage >= (1 if is_calibrated else MIN_COVERAGE):
        return replace(fit, kappa=origin.kappa)
    return _derive(model.caller, fit, origin, seed)


def apply_platform(model: LockedModel, deliveries: Mapping[str, Delivery], given: Platform) -> Fit:
    """A cohort on a platform that is already fitted."""
    values = {view: delivery.values for view, delivery in deliveries.items()}
    features = model.features(len(next(iter(values.values()))), values, given)
    is_measured = np.isfinite(features[:, model.caller.features]).any(axis=0)
    return Fit(given, features, np.count_nonzero(is_measured) / max(1, is_measured.size))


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


def _derive(whole: LockedClassifier, fit: Fit, origin: Origin, seed: int) -> Fit:
    """A classifier of the features that the cohort has, learned from discovery alone."""
    measures = f"It measures {fit.coverage:.0%} of the classifier's features"
    if fit.coverage < MIN_SHARED:
        return _refused(fit, f"{measures}, and {MIN_SHARED:.0%} are needed.")
    shared = np.flatnonzero(np.isfinite(fit.features).any(axis=0))
    values, labels = origin.training.features.take(shared, axis=1), origin.training.labels
    rule = type(whole.classifier.rule)
    fit = replace(fit, kappa=cross_validate(values, labels, rule, seed).kappa)
    if fit.kappa < MIN_KAPPA_KEPT * origin.kappa:
        return _refused(
            fit,
            f"{measures}, which reproduce discovery's labels too poorly: kappa {fit.kappa:.2f}, "
            f"against {origin.kappa:.2f} with all.",
        )
    derived = LockedClassifier.fit(values, labels, seed, rule)
    placed = replace(derived.classifier, features=shared[derived.classifier.features])
    classifier = replace(derived, classifier=placed)
    return replace(fit, platform=replace(fit.platform, classifier=classifier))


def _refused(fit: Fit, problem: str, refusal: str = NOT_EVALUABLE) -> Fit:
    """Nothing that was fitted to the cohort is kept."""
    return replace(fit, platform=Platform({}, refusal=refusal), problem=problem)
