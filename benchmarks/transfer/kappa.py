"""How well each rule reproduces labels in patients that it did not see."""

import numpy as np

from benchmarks.transfer.cohorts import TUNED_ON, clusters, known_classes, lung
from benchmarks.validity.suite import markdown
from subtype_assets.methods.transfer.cross_validation import cross_validate
from subtype_assets.methods.transfer.rules import RULES

COMPARED = ("euclidean", "pearson", "discriminant")


def lung_table(seed):
    values = lung()[0]
    labels = clusters(values, 4)
    kappas = {name: cross_validate(values, labels, rule, seed) for name, rule in RULES.items()}
    return markdown(
        ["Rule", "Lung kappa"], [[f"`{n}`", f"{k.kappa:.2f}"] for n, k in kappas.items()]
    )


def behind_factors(sizes, width, seed=0):
    """Groups that differ in a tenth of the features, behind five stronger factors."""
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    shape = (len(sizes), width)
    means = random.normal(size=shape) * (random.random(shape) < 0.1)
    factors = random.normal(size=(len(labels), 5)) @ random.normal(0, 0.35, (5, width))
    return means[labels] + factors + random.normal(size=factors.shape), labels


def _kappa(values, labels, rule, seed):
    return np.mean([cross_validate(values, labels, RULES[rule], seed + n).kappa for n in (0, 1)])


def kappa_table(seed):
    real = [known_classes(name) for name in TUNED_ON]
    cohorts = {
        f"The known classes of {len(real)} real cohorts, mean": real,
        "Three k-means clusters of each of those, mean": [(x, clusters(x, 3)) for x, _ in real],
        "Simulated: three groups of 40": [behind_factors([40] * 3, 1000, seed)],
        "Simulated: groups of 195 and 5": [behind_factors([195, 5], 1000, seed)],
    }
    rows = [
        [name] + [f"{np.mean([_kappa(*c, r, seed) for c in own]):.2f}" for r in COMPARED]
        for name, own in cohorts.items()
    ]
    return markdown(["Cross-validated kappa with", *(f"`{rule}`" for rule in COMPARED)], rows)
