"""The one procedure from harmonised views to a tree of subtypes.

A study's assets cache its two stages. Held-out refits and the estimator call `fit`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from subtype_assets.methods.arrays import Ints
from subtype_assets.methods.hierarchy.factors import encode
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.procedure import FeatureRule, apply_preparations, prepare
from subtype_assets.methods.tree.growth import LEAST_SIZE, NODES, Tree, grow
from subtype_assets.methods.views import View, Views

if TYPE_CHECKING:
    from subtype_assets.methods.follow_up import FollowUp

FEWEST = 3  # the least `min_size` that the search supports


@dataclass(frozen=True)
class Grown:
    """A tree, and how each view was prepared for it."""

    tree: Tree
    preparations: dict[str, Preparation]

    @property
    def labels(self) -> Ints:
        return self.tree.labels

    @property
    def nodes(self) -> list[Ints]:
        """The patients of each node."""
        return [node.patients for node in self.tree.root.walk()]


@dataclass(frozen=True)
class TreeProcedure:
    """Every setting between harmonised views and the tree. The labels do not depend on `nodes`."""

    rules: Mapping[str, FeatureRule]
    ks: Sequence[int]
    seed: int = 1
    min_size: int = LEAST_SIZE
    nodes: int = NODES

    def fit(
        self, harmonised: Views, factors: pd.DataFrame, follow_up: "FollowUp | None" = None
    ) -> Grown:
        """Run both stages. `follow_up` is read only by a rule that `reads_outcome`."""
        preparations = {
            view.name: prepare(view, self.rules[view.name], follow_up, self.seed)
            for view in harmonised
        }
        views = apply_preparations(harmonised, preparations)
        return Grown(self.search(views, preparations, factors), preparations)

    def search(
        self, views: Views, preparations: Mapping[str, Preparation], factors: pd.DataFrame
    ) -> Tree:
        """`factors` has a row for each patient, with sex and the technical columns."""
        return grow(
            Views([_in_features(view, preparations[view.name]) for view in views]),
            self.ks,
            self.seed,
            factors=encode(factors),
            least=self.min_size,
            nodes=self.nodes,
        )


def _in_features(view: View, preparation: Preparation) -> View:
    """Principal scores turned back into features: a subtype may well lie along one component."""
    if preparation.axes is None:
        return view
    axes = preparation.axes.astype(view.values.dtype)
    return View(view.name, view.values @ axes.T, view.present)
