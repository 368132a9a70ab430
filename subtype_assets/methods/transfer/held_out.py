"""One split: the whole procedure on half of the patients, and its classifier for the others.

Under the null, the outcomes of the held-out half are independent of their labels, whatever the
procedure did with the training half's. So one ordinary test of that half is exact.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Bools, Ints
from subtype_assets.methods.follow_up import FollowUp
from subtype_assets.methods.hierarchy.procedure import Grown, TreeProcedure
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.procedure import ConsensusProcedure, Discovery
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.transfer.base import Rule
from subtype_assets.methods.transfer.cross_validation import call_held_out
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.model import keep_unmeasured, spread, training_set
from subtype_assets.methods.transfer.tree import tree_of
from subtype_assets.methods.views import Views

Chooser = Callable[[Views, Mapping[str, Preparation]], dict[str, Preparation]]


def split_patients(n: int, seed: int) -> Bools:
    """Which patients are held out. It depends on no outcome."""
    return generator(seed, "held-out").permutation(n) < n // 2


@dataclass(frozen=True)
class Refit:
    """What the training patients alone gave: their labels, and a classifier."""

    labels: Ints
    preparations: dict[str, Preparation]
    classifier: LockedClassifier

    @classmethod
    def fit(
        cls,
        procedure: ConsensusProcedure | TreeProcedure,
        views: Views,
        known: Ints | pd.DataFrame | None,
        follow_up: FollowUp,
        training: Ints,
        choose: Chooser,
        rule: type[Rule],
    ) -> Self:
        """`known` is what the procedure takes beside the views: a guide, or a tree's factors.

        `choose` turns the learners' preparations into the classifier's.
        """
        part = views.take(training)
        own = None if known is None else known.take(training)
        found = procedure.fit(part, own, follow_up.take(training))
        return cls.of(found, choose(part, found.preparations), part, procedure.seed, rule)

    @classmethod
    def of(
        cls,
        found: Discovery | Grown,
        preparations: dict[str, Preparation],
        views: Views,
        seed: int,
        rule: type[Rule],
    ) -> Self:
        """With a classifier for what was `found` in these harmonised views."""
        seen = training_set(preparations, views, found.labels)
        tree = tree_of(found.labels, found.nodes) if isinstance(found, Grown) else None
        classifier = LockedClassifier.fit(seen.features, seen.labels, seed, rule, tree)
        if len(seen.views) > 1:
            whole = call_held_out(seen.features, seen.labels, rule, seed, tree)[0]
            classifier = classifier.with_fallbacks(seen, whole, seed)
        return cls(found.labels, preparations, classifier)

    def predict(self, views: Views) -> Ints:
        """The label of each patient of harmonised views; -1 where no call is made."""
        parts = [
            keep_unmeasured(self.preparations[view.name], spread(view.values, view.present))
            for view in views
            if view.name in self.preparations
        ]
        return self.classifier.predict(np.hstack(parts)).labels
