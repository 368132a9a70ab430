"""Growing the tree of subtypes, and cutting it at the level that the evidence supports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.tree.held_out import FOLDS
from subtype_assets.methods.tree.measurements import Measurements
from subtype_assets.methods.tree.splits import Examined, Split, examine
from subtype_assets.methods.views import Views
from subtype_assets.native import one_native_thread

LEAST_SIZE = 5
NODES = 30

_KEPT_BACK = 0.15  # of a node's error rate, for its children in case it shows no gap
_DISTINCT = 0.25  # the log likelihood ratio of a distinct stratum, for each patient of the study


@dataclass(eq=False)
class TreeNode:
    """A group of patients.

    Attributes
    ----------
    path
        The way from the root: 0 for the larger child, and 1 for the smaller.
    split
        The best that was found. It was made only if there are `children`.
    set_aside
        Splits of these patients that follow a nuisance, in the order found.
    """

    patients: Ints
    path: tuple[int, ...] = ()
    split: Split | None = None
    set_aside: list[Split] = field(default_factory=list)
    children: list["TreeNode"] = field(default_factory=list)

    def walk(self) -> Iterator["TreeNode"]:
        """This node and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def gaps(self) -> list[Split]:
        """Those at this node and below it."""
        return [n.split for n in self.walk() if n.split and n.split.verdict == "gap"]


@dataclass(frozen=True)
class Tree:
    """Every level, and the one whose `groups` (largest first) are the labels."""

    root: TreeNode
    groups: list[TreeNode]

    @property
    def labels(self) -> Ints:
        labels = np.empty(len(self.root.patients), dtype=np.int64)
        for label, group in enumerate(self.groups):
            labels[group.patients] = label
        return labels

    @property
    def verdict(self) -> Literal["subtypes", "no_evidence"]:
        return "subtypes" if self.root.gaps else "no_evidence"

    @property
    def p_value(self) -> float:
        """For "no gap anywhere"."""
        return float(np.nanmin([1.0, *(n.split.p_value for n in self.root.walk() if n.split)]))

    def refits(self) -> Ints:
        """Folds by patients: the label that each fold's searches lead to.

        A patient whom a fold sends to the other side of a split was never placed by the splits
        there, and so goes on to the larger side of each.
        """
        label_of = {group.path: label for label, group in enumerate(self.groups)}
        labels = np.empty((FOLDS, len(self.root.patients)), dtype=np.int64)

        def descend(node: TreeNode, fold: int, patients: Ints) -> None:
            if node.path in label_of:
                labels[fold, patients] = label_of[node.path]
                return
            assert node.split
            is_second = np.isin(patients, node.patients[node.split.evidence.refits[fold]])
            descend(node.children[0], fold, patients[~is_second])
            descend(node.children[1], fold, patients[is_second])

        for fold in range(FOLDS):
            descend(self.root, fold, self.root.patients)
        return labels


@dataclass(frozen=True)
class _Open:
    """A leaf that may yet be split: its views, and its share of the error rate."""

    node: TreeNode
    views: Sequence[Measurements]
    share: float
    is_under_stratum: bool = False


def grow(
    views: Views,
    ks: Sequence[int],
    seed: int,
    *,
    factors: Mapping[str, Ints | Floats] | None = None,
    least: int = LEAST_SIZE,
    nodes: int = NODES,
) -> Tree:
    """Find the tree of the patients in `views`, which have no missing cell.

    The error rate is shared out as the tree grows. A gap hands all of its node's share to the
    children, by their sizes. A stratum hands on only what was kept back, and a second stratum in
    a row nothing.

    Parameters
    ----------
    ks
        The numbers of groups that the labels may have.
    factors
        Sex and technical columns, by name: whole numbers for levels (-1 if missing), or else
        amounts (NaN if missing). A split that follows one is set aside.
    least
        The fewest patients in a group.
    nodes
        Where no gap is sought any more, strata are added to the largest nodes, until there are
        this many below the root. The verdict does not depend on it.
    """
    root = TreeNode(np.arange(views.n_patients))
    waiting = [_Open(root, [Measurements.of(view) for view in views], 1.0)]
    unmade: list[_Open] = []
    while True:
        made = len(list(root.walk())) - 1
        lacks_groups = made // 2 + 1 < min(ks)
        due = [leaf for leaf in waiting if leaf.share or lacks_groups or made < nodes]
        due = sorted(due, key=lambda leaf: (not leaf.share, -len(leaf.node.patients)))[:2]
        waiting = [leaf for leaf in waiting if not any(leaf is other for other in due)]
        with one_native_thread():
            results = fan_out(_examine, due, factors or {}, least, seed)
        for leaf, found in zip(due, results, strict=True):
            leaf.node.split, leaf.node.set_aside = found.split, found.set_aside
            examined = _Open(leaf.node, found.views, leaf.share, leaf.is_under_stratum)
            if found.split and found.split.verdict == "forced":
                unmade.append(examined)
            elif found.split:
                waiting += _divide(examined)
        if not due and lacks_groups and unmade:
            unmade.sort(key=lambda leaf: len(leaf.node.patients))
            waiting += _divide(unmade.pop())
        elif not due:
            break
    if not root.children:
        raise InputError(
            f"The {views.n_patients} patients cannot be split into two groups of at least {least}. "
            "Add patients or features, or lower `min_subtype_size`."
        )
    return Tree(root, _cut(root, ks))


def _examine(leaf: _Open, factors: Mapping[str, Ints | Floats], least: int, seed: int) -> Examined:
    share = leaf.share * (1 if leaf.is_under_stratum else 1 - _KEPT_BACK)
    rng = generator(seed, "tree", *leaf.node.path)
    return examine(leaf.views, leaf.node.patients, factors, share, least, rng)


def _divide(leaf: _Open) -> list[_Open]:
    node = leaf.node
    assert node.split
    sides = (~node.split.side, node.split.side)
    node.children = [TreeNode(node.patients[own], (*node.path, at)) for at, own in enumerate(sides)]
    is_gap = node.split.verdict == "gap"
    is_handed_on = node.split.verdict == "stratum" and not leaf.is_under_stratum
    share = leaf.share * (1 if is_gap else _KEPT_BACK if is_handed_on else 0)
    return [
        _Open(child, leaf.views, share * len(child.patients) / len(node.patients), not is_gap)
        for child in node.children
    ]


def _cut(root: TreeNode, ks: Sequence[int]) -> list[TreeNode]:
    """The fewest groups that show every gap and every distinct stratum, or the nearest of `ks`.

    A distinct stratum is far likelier as two groups than as one, though a few patients between
    them leave no trough. The clearest gaps are opened first, then those, then the largest strata.
    """

    def is_distinct(split: Split | None) -> bool:
        if not split or split.verdict != "stratum" or np.isnan(split.p_value):
            return False
        return split.evidence.log_likelihood_ratio > _DISTINCT * len(root.patients)

    def is_supported(node: TreeNode) -> bool:
        return bool(node.gaps) or any(is_distinct(own.split) for own in node.walk())

    def urgency(node: TreeNode) -> tuple[float, bool, bool, int]:
        assert node.split
        clearest = min((split.p_value for split in node.gaps), default=2.0)
        return clearest, not is_supported(node), node.split.verdict == "forced", -len(node.patients)

    supported = 1 + sum(map(is_supported, root.walk()))
    k = max((k for k in ks if k <= supported), default=min(ks))
    groups = [root]
    while len(groups) < k and (parents := [group for group in groups if group.children]):
        parent = min(parents, key=urgency)
        groups = [group for group in groups if group is not parent] + parent.children
    return sorted(groups, key=lambda group: (-len(group.patients), group.patients[0]))
