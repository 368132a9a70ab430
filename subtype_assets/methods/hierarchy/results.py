"""A tree as tables, for a study and for the estimator alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.hierarchy.factors import SEX, column_of
from subtype_assets.methods.tree.growth import Tree, TreeNode
from subtype_assets.methods.tree.splits import Split

ROOT = "all"

_EDGES = np.arange(-15, 26) / 10  # the two sides' means lie at 0 and 1


@dataclass(frozen=True)
class Hierarchy:
    """A tree with names.

    A node above the groups is called by those that it holds, as in A+C. One below them is called
    by its parent and its place there, as in A.1 and A.1.2; the larger child is 1.

    Attributes
    ----------
    names
        Of the groups of `tree.labels`.
    features
        By view, the names of the columns that the search saw.
    """

    tree: Tree
    names: Sequence[str]
    features: Mapping[str, Sequence[str]]

    def splits(self) -> pd.DataFrame:
        """A row for each node, parents first, with the split that made it; and those set aside."""
        is_group = {group.path for group in self.tree.groups}
        rows = []

        def add(node: TreeNode, parent: TreeNode | None) -> None:
            name, depth = self._named[node.path], len(node.path)
            rows.append(
                {"node": name, "parent": parent and self._named[parent.path]}
                | {"patients": len(node.patients)}
                | self._describe(parent.split if parent else None)
                | {"depth": depth, "is_label": node.path in is_group}
            )
            for own, split in self._set_aside(node):
                rows.append(
                    {"node": own, "parent": name, "patients": int(split.side.sum())}
                    | self._describe(split)
                    | {"depth": depth + 1, "is_label": False}
                )
            for child in node.children:
                add(child, node)

        add(self.tree.root, None)
        return pd.DataFrame(rows)

    def memberships(self) -> pd.DataFrame:
        """Each patient's `row`, once for every `node` that holds it, from the root down."""
        nodes = list(self.tree.root.walk())
        names = np.array([self._named[node.path] for node in nodes], dtype=object)
        members = {
            "row": np.concatenate([node.patients for node in nodes]),
            "node": names.repeat([len(node.patients) for node in nodes]),
        }
        return pd.DataFrame(members).sort_values("row", kind="stable", ignore_index=True)

    def histograms(self) -> pd.DataFrame:
        """Held-out patients by side (1 for the larger) and bin. `node` is the one that is split."""
        rows = []
        for node in self.tree.root.walk():
            made = [(self._named[node.path], node.split)] if node.children and node.split else []
            for name, split in [*self._set_aside(node), *made]:
                places = split.evidence.places.clip(_EDGES[0], _EDGES[-1])
                for side, own in enumerate((~split.side, split.side), 1):
                    counts = np.histogram(places[own & ~np.isnan(places)], _EDGES)[0]
                    bins = zip(_EDGES, _EDGES[1:], counts, strict=False)
                    rows += [(name, side, *found) for found in bins if found[2]]
        return pd.DataFrame(rows, columns=["node", "side", "lower", "upper", "patients"])

    def borders(self) -> list[dict[str, Any]]:
        """Every two groups, with the split of the smallest node that holds both."""
        splits = {node.path: node.split for node in self.tree.root.walk() if node.split}
        rows = []
        for one, other in combinations(self.tree.groups, 2):
            depth = next(at for at, turn in enumerate(one.path) if turn != other.path[at])
            split = splits[one.path[:depth]]
            rows.append(
                {"subtype": self._named[one.path], "other": self._named[other.path]}
                | {"p_value": split.p_value, "is_gap": split.verdict == "gap"}
            )
        return rows

    def verdict(self) -> dict[str, Any]:
        """It is "follows_batch" if there are gaps, but all were set aside and one is technical."""
        splits = self.splits()
        technical = splits[
            splits["verdict"].eq("set_aside")
            & splits["nuisance"].eq("technical")
            & splits["p_value"].lt(ALPHA)
        ]
        found = {"verdict": self.tree.verdict, "p_value": self.tree.p_value}
        if self.tree.verdict == "subtypes" or technical.empty:
            return found
        clearest = technical.loc[technical["p_value"].idxmin()]
        batch = {"batch_factor": clearest["follows"], "batch_p_value": clearest["p_value"]}
        return found | {"verdict": "follows_batch"} | batch

    def confidence(self) -> Floats:
        """For each patient, the share of the folds' searches that lead to the label."""
        return (self.tree.refits() == self.tree.labels).mean(axis=0)

    @cached_property
    def _named(self) -> dict[tuple[int, ...], str]:
        groups = {g.path: name for g, name in zip(self.tree.groups, self.names, strict=True)}
        named: dict[tuple[int, ...], str] = {(): ROOT}
        for path in (node.path for node in self.tree.root.walk() if node.path):
            held = [name for own, name in groups.items() if own[: len(path)] == path]
            named[path] = "+".join(held) or f"{named[path[:-1]]}.{path[-1] + 1}"
        return named

    def _set_aside(self, node: TreeNode) -> Iterator[tuple[str, Split]]:
        for number, split in enumerate(node.set_aside, 1):
            yield f"{self._named[node.path]} (set aside {number})", split

    def _describe(self, split: Split | None) -> dict[str, Any]:
        follows = nuisance = None
        if split and split.follows and split.feature is not None:
            follows, nuisance = self.features[split.follows][split.feature], "feature"
        elif split and split.follows:
            follows = column_of(split.follows)
            nuisance = "sex" if follows.lower() in (SEX, "gender") else "technical"
        return {
            "verdict": split and split.verdict,
            "p_value": split.p_value if split else np.nan,
            "follows": follows,
            "nuisance": nuisance,
            "agreement": split.evidence.agreement if split else np.nan,
            "view": split and split.view,
        }
