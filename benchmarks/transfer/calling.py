"""A study's path from discovery's matrix to a cohort's calls, without a lake."""

import numpy as np

from subtype_assets.methods.prepare.harmonise import Harmonisation
from subtype_assets.methods.prepare.normalise import Normaliser
from subtype_assets.methods.transfer.caller import Training
from subtype_assets.methods.transfer.cross_validation import call_held_out
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.model import LockedModel, LockedView
from subtype_assets.methods.transfer.platforms import CohortView, Origin, fit_platform
from subtype_assets.methods.transfer.rules import RULES


class Study:
    def __init__(self, values, labels, rule, guide=None):
        ids = {"feature": np.arange(values.shape[1]).astype(str)}
        view = LockedView("x", "x", ids, None, Harmonisation({"log2": Normaliser("log2")}))
        held_out, _ = call_held_out(values, labels, RULES[rule], 1)
        caller = LockedClassifier.fit(values, labels, 1, RULES[rule])
        names = list(map(str, range(labels.max() + 1)))
        self.model = LockedModel([view], caller, names, held_out.temper)
        training = Training(values, labels, held_out.recovery(1).kappa)
        everyone = {"x": np.ones(len(values), bool)}
        self.origin = Origin({"x": values}, everyone, guide, "guide", {"discovery"}, training)

    def fit(self, values, guide=None, declared=None):
        delivered = {"x": CohortView(values, values[:0], "log2", "new")}
        return fit_platform(self.model, delivered, guide, self.origin, 1, declared)

    def call(self, values, guide=None, declared=None):
        fit = self.fit(values, guide, declared)
        return self.model.decide(fit.features, fit.platform)


def shifted(rng, values, discovery):
    """Each feature gets its own gain and offset, and noise of a third of its spread."""
    spread, p = discovery.std(axis=0), values.shape[1]
    noisy = values + rng.normal(size=values.shape) * spread / 3
    return noisy * rng.lognormal(-0.3, 0.3, p) + rng.normal(2, 1, p) * spread.mean()


def centred(rng, values, discovery):
    """The shift that hides a case mix best: onto discovery's means."""
    return values - values.mean(axis=0) + discovery.mean(axis=0)


PLATFORMS = {"same": lambda rng, values, discovery: values, "shifted": shifted, "centred": centred}
