"""The verdict and the choice of k on simulated cohorts, as Markdown tables."""

import numpy as np

from benchmarks.validity.clouds import LAYOUTS, NULL_CLOUDS, planted
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.choice import choose_k
from subtype_assets.methods.selection.verdict import ALPHA, judge
from subtype_assets.methods.views import View

GROUPS = range(2, 7)


def analyse(values, seed):
    """The verdict and the chosen k, for k-means partitions with k from 2 to 8."""
    scores = View("simulated", values).scores
    partitions = {k: kmeans(scores, k, seed, 10) for k in range(2, 9)}
    k = choose_k(scores, partitions, seed)
    return judge(scores, partitions[k], None, seed, values=values), k


def null_table(runs, patients=200):
    rows = []
    for name, cloud in NULL_CLOUDS.items():
        verdicts = [analyse(cloud(generator(run, name), patients), run)[0] for run in range(runs)]
        called = sum(verdict.verdict == "subtypes" for verdict in verdicts)
        rejected = sum(verdict.gaussian_p_value < ALPHA for verdict in verdicts)
        rows.append([name, f"{called} of {runs}", f"{rejected} of {runs}"])
    return markdown([f"Cloud of {patients}", "Called `subtypes`", "Gaussian null rejected"], rows)


def success(k, features, distance, layout, runs):
    """The share of cohorts with the verdict `subtypes` and the right k."""
    right = []
    for run in range(runs):
        values, _ = planted(generator(run, layout, k, features), k, features, distance, layout)
        verdict, chosen = analyse(values, run)
        right.append(verdict.verdict == "subtypes" and chosen == k)
    return float(np.mean(right))


def planted_table(runs):
    rows = [
        [features, layout, *(f"{success(k, features, 6, layout, runs):.0%}" for k in GROUPS)]
        for features in (10, 50, 200, 2000)
        for layout in LAYOUTS
    ]
    return markdown(["Features", "Centres", *(f"k = {k}" for k in GROUPS)], rows)


def power_table(runs):
    rows = [
        [distance, *(f"{success(k, 50, distance, 'equidistant', runs):.0%}" for k in GROUPS)]
        for distance in (3, 4, 4.5, 5, 5.5, 6)
    ]
    return markdown(["Distance, 50 features", *(f"k = {k}" for k in GROUPS)], rows)


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
