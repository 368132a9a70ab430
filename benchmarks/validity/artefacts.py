"""Subtypes that preparation could make, and true ones that a batch could take the blame for."""

import numpy as np
import pandas as pd

from benchmarks.validity.suite import markdown
from subtype_assets.methods.hierarchy.factors import informative
from subtype_assets.methods.hierarchy.procedure import TreeProcedure
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.prepare.harmonise import Harmonisation, correct_batch
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.verdict import STRONG_ASSOCIATION, cramers_v, judge
from subtype_assets.methods.views import Views

BATCH = np.repeat([0, 1], 100)


def _unbalanced(share):
    """A grouping that holds this share of the first batch, and the rest of the second."""
    return (np.arange(200) % 100 < np.where(BATCH, 100 - share, share)).astype(np.int64)


def idle_guide(rng, factors=0):
    values = 8 + rng.normal(size=(200, 2000)) + rng.normal(0, 0.5, (2, 2000))[BATCH]
    values += rng.normal(size=(200, factors)) @ rng.normal(0, 0.4, (factors, 2000))
    guide = _unbalanced(90)
    return correct_batch(values, BATCH.astype(str), guide, True, True, 0)[0], BATCH, guide


def zeros(rng, is_scattered=False):
    values = rng.normal(8, 1, 300) + rng.normal(size=(200, 300))
    values += np.outer(rng.normal(size=200), rng.normal(0, 0.5, 300))
    lacks = rng.random((200, 300)) < 0.15 if is_scattered else np.arange(300) < 50
    values[(rng.random((200, 1)) < 0.18) & lacks] = 0
    return Harmonisation.normalise(values, np.full(200, "log2"), None)[1], None, None


def two_groups(rng, share):
    shift = np.outer(_unbalanced(share), np.resize([1, -1], 300) * (np.arange(300) < 60))
    return 8 + rng.normal(size=(200, 300)) + shift, BATCH, None


# How to simulate each, and whether it has subtypes.
CASES = {
    "ComBat, a guide of no effect at 90:10": (idle_guide, False),
    "A block of zeros that mean missing": (zeros, False),
    "Two subtypes, 90:10 in two batches": (lambda rng: two_groups(rng, 90), True),
}


def finds_subtypes(simulate, run):
    """By a tree, and by the verdict of a consensus, for which k-means stands in."""
    values, batch, guide = simulate(generator(run, "artefacts"))
    preparation = Preparation.fit(values)
    views = Views.of({"x": preparation.transform(values)})
    factors = pd.DataFrame({} if batch is None else {"batch": batch.astype(str)}, range(200))
    factors = informative(factors, guide)
    tree = TreeProcedure({}, [2], run, nodes=0).search(views, {"x": preparation}, factors)
    if guide is not None and cramers_v(guide, batch)[0] >= STRONG_ASSOCIATION:
        batch = None
    flat = judge(views.scores, kmeans(views.scores, 2, run, 10), batch, run, values=views.values)
    return tree.verdict == "subtypes", flat.verdict == "subtypes"


def artefacts_table(runs):
    rows = []
    for name, (simulate, has_subtypes) in CASES.items():
        wrong = np.sum(
            [np.not_equal(finds_subtypes(simulate, r), has_subtypes) for r in range(runs)], 0
        )
        rows.append([name, *(f"{count} of {runs}" for count in wrong)])
    return markdown(["Cohort of 200", "`tree` is wrong", "`consensus` is wrong"], rows)
