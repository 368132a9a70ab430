"""Simulated groups, and readers for the inputs and outputs of the R tools."""

import numpy as np
import pandas as pd

from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.views import Views

ORACLE_VIEWS = {"breast": ("mrna", "mirna", "protein"), "sim": ("view1", "view2", "view3")}
ORACLE_K = {"breast": 3, "sim": 4}


def planted(sizes=(25, 20, 15), widths=(30, 20), gap=2.0, seed=0):
    """Matrices by name, and the groups that shift their means."""
    random = np.random.default_rng(seed)
    truth = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    matrices = {
        f"view{index}": gap * random.normal(size=(len(sizes), width))[truth]
        + random.normal(size=(len(truth), width))
        for index, width in enumerate(widths)
    }
    return matrices, truth


def read(oracles, name):
    return pd.read_csv(oracles / f"{name}.csv", index_col=0)


def read_labels(oracles, name):
    return {column: values.to_numpy() - 1 for column, values in read(oracles, name).items()}


def oracle_matrices(oracles, cohort, z_scores=False):
    frames = {name: read(oracles, f"inputs/{cohort}/{name}") for name in ORACLE_VIEWS[cohort]}
    return {
        name: ((frame - frame.mean()) / frame.std() if z_scores else frame).to_numpy()
        for name, frame in frames.items()
    }


def oracle_views(oracles, cohort, z_scores=False):
    return Views.of(oracle_matrices(oracles, cohort, z_scores))


def first_view(oracles, cohort):
    return Views.of({"first": oracle_matrices(oracles, cohort)[ORACLE_VIEWS[cohort][0]]})


def noisy_voters(truth, count, noise, seed=0):
    """Learners that each relabel a share of patients at random, under names of their own."""
    random, k = np.random.default_rng(seed), truth.max() + 1
    is_wrong = random.random((count, len(truth))) < noise
    votes = np.where(is_wrong, random.integers(k, size=is_wrong.shape), truth)
    return [Voter(f"learner{i}", random.permutation(k)[vote]) for i, vote in enumerate(votes)]
