"""Calling a patient by descending a tree of groups, with a classifier for each split.

A tree is written as nested lists of labels: `[[0, 2], 1]` first parts 1 from the other two.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.transfer.base import Classifier, Rule, chances_at, row_products

Branches: TypeAlias = list["int | Branches"]


@dataclass(frozen=True)
class Descent(Fitted):
    """A split, and what lies down each of its branches: a label, or further splits.

    The split knows every group beneath it, and a branch has the sum of its groups' chances. Taken
    as one class, a branch would lose a rare group that is unlike its large neighbour.
    The confidence of a call is the product of those of the splits on its way.
    """

    split: Classifier
    branches: list["int | Descent | Classifier"]

    @property
    def rule(self) -> Rule:
        return self.split.rule

    @property
    def splits(self) -> list[Classifier]:
        below = (branch.splits for branch in self.branches if not isinstance(branch, int))
        return [self.split, *(split for splits in below for split in splits)]

    @property
    def features(self) -> Ints:
        """The columns that any split reads."""
        return np.unique(np.concatenate([split.features for split in self.splits]))

    @property
    def tree(self) -> Branches:
        return [branch if isinstance(branch, int) else branch.tree for branch in self.branches]

    def placed(self, columns: Ints) -> Self:
        """As `Classifier.placed`."""
        branches = [b if isinstance(b, int) else b.placed(columns) for b in self.branches]
        return replace(self, split=self.split.placed(columns), branches=branches)

    def predict(self, values: Floats, temper: float = 1.0) -> tuple[Ints, Floats]:
        """As `Classifier.predict`."""
        labels, confidences = self.predict_at(values, np.array([temper]))
        return labels, confidences[:, 0]

    def predict_at(self, values: Floats, tempers: Floats) -> tuple[Ints, Floats]:
        """As `Classifier.predict_at`. The way down is that of the temper 1."""
        holds = np.array([np.isin(self.split.classes, _leaves(branch)) for branch in self.tree])
        each = chances_at(self.split.logits(values), np.append(1.0, tempers))
        chances = row_products(each.reshape(-1, each.shape[2]), holds.astype(np.float64))
        chances = chances.reshape(*each.shape[:2], len(holds))
        taken = np.where(np.isnan(chances[:, 0, 0]), -1, chances[:, 0].argmax(axis=1))
        labels, confidences = (
            np.full(len(values), NO_LABEL),
            chances[np.arange(len(values)), 1:, taken],
        )
        for number, branch in enumerate(self.branches):
            rows = np.flatnonzero(taken == number)
            if isinstance(branch, int):
                labels[rows] = branch
                continue
            for part in blocks(len(rows), values.shape[1], 4_000_000):
                labels[rows[part]], further = branch.predict_at(values[rows[part]], tempers)
                confidences[rows[part]] *= further
        return labels, confidences

    def p_values(self, values: Floats, labels: Ints) -> Floats | None:
        """The largest on the way to each patient's label."""
        found = self.split.p_values(values, labels)
        for branch in self.branches:
            if found is not None and not isinstance(branch, int):
                rows = np.isin(labels, _leaves(branch.tree))
                below = branch.p_values(values[rows], labels[rows])
                assert below is not None
                found[rows] = np.maximum(found[rows], below)
        return found


def fit_classifier(
    values: Floats, labels: Ints, rule: type[Rule], tree: Branches | None = None
) -> Classifier | Descent:
    """Each split chooses its features afresh, among its own patients. Default: one flat split."""
    tree = _pruned(tree or [], set(np.unique(labels).tolist()))
    if all(isinstance(branch, int) for branch in tree):
        return Classifier.fit(values, labels, rule)
    taken = np.full(len(labels), NO_LABEL)
    branches: list[int | Descent | Classifier] = []
    for number, branch in enumerate(tree):
        is_inside = np.isin(labels, _leaves(branch))
        taken[is_inside] = number
        if isinstance(branch, int):
            branches.append(branch)
        else:
            own = np.where(is_inside, labels, NO_LABEL)
            branches.append(fit_classifier(values, own, rule, branch))
    return Descent(Classifier.fit(values, labels, rule, taken), branches)


def tree_of(labels: Ints, nodes: Iterable[Ints]) -> Branches:
    """The tree above the labels, given the positions of each node's patients.

    Nodes that cut through a label's group are passed over, as are patients without a label.
    """
    sizes = np.bincount(labels + 1)[1:]
    unions = set()
    for rows in nodes:
        held = np.bincount(labels[rows] + 1, minlength=len(sizes) + 1)[1:]
        if np.all((held == 0) | (held == sizes)):
            unions.add(tuple(np.flatnonzero(held).tolist()))
    tree: Branches = list(np.flatnonzero(sizes).tolist())
    for union in sorted(unions, key=lambda own: (len(own), own)):
        inside = [branch for branch in tree if set(_leaves(branch)) <= set(union)]
        if 1 < len(inside) < len(tree):
            tree = [inside, *(branch for branch in tree if branch not in inside)]
    return tree


def _leaves(tree: "int | Branches") -> list[int]:
    return [tree] if isinstance(tree, int) else [leaf for part in tree for leaf in _leaves(part)]


def _pruned(tree: Branches, present: Collection[int]) -> Branches:
    """Without the labels that no patient has, as in a fold, and so without splits of one branch."""
    kept: Branches = []
    for branch in tree:
        if isinstance(branch, int):
            kept += [branch] if branch in present else []
        else:
            below = _pruned(branch, present)
            kept += [below] if len(below) > 1 else below
    return kept[0] if len(kept) == 1 and not isinstance(kept[0], int) else kept
