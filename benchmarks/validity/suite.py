"""The verdict and the choice of k on simulated cohorts, as Markdown tables."""

import numpy as np

from benchmarks.validity.clouds import LAYOUTS, NULL_CLOUDS, planted
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.procedure import ConsensusProcedure, FeatureRule
from subtype_assets.methods.registry import make
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.verdict import judge
from subtype_assets.methods.views import View, Views
from subtype_assets.specs.study import parse_study

GROUPS = range(2, 7)


def analyse(values, seed):
    """The verdict and the chosen k of a study that leaves every setting at its default."""
    spec = parse_study("preset: consensus\ndiscovery: simulated", "the default study")
    learners = {name: make(name, settings) for name, settings in spec.learners.items()}
    [ensemble] = [make(name, settings) for name, settings in spec.ensemble.items()]
    procedure = ConsensusProcedure(
        {"view": FeatureRule()}, learners, ensemble, spec.k, spec.seeds, seed
    )
    found = procedure.fit(Views.of({"view": values}))
    return judge(found.views.scores, found.labels, None, seed, values=values), found.k


def null_verdict(values, seed):
    """With one batch the verdict does not depend on the labels, so no learner is run."""
    labels = np.zeros(len(values), dtype=int)
    return judge(View("view", values).scores, labels, None, seed, values=values)


def null_table(runs, patients=200):
    rows = []
    for name, cloud in NULL_CLOUDS.items():
        verdicts = [null_verdict(cloud(generator(run, name), patients), run) for run in range(runs)]
        called = sum(verdict.verdict == "subtypes" for verdict in verdicts)
        rejected = sum(verdict.gaussian_p_value < ALPHA for verdict in verdicts)
        rows.append([name, f"{called} of {runs}", f"{rejected} of {runs}"])
    return markdown([f"Cloud of {patients}", "Called `subtypes`", "Gaussian null rejected"], rows)


def outcomes(k, features, distance, layout, runs):
    """For each cohort: whether the verdict is `subtypes`, and whether k is right."""
    right = []
    for run in range(runs):
        values, _ = planted(generator(run, layout, k, features), k, features, distance, layout)
        verdict, chosen = analyse(values, run)
        right.append((verdict.verdict == "subtypes", chosen == k))
    return np.array(right)


def planted_table(runs):
    """Each cell has `runs` cohorts of each layout."""
    rows = [
        [
            features,
            *_shares([[outcomes(k, features, 6, at, runs) for at in LAYOUTS] for k in GROUPS]),
        ]
        for features in (50, 200, 500)
    ]
    return markdown(["Features", *_HEADER], rows)


def power_table(runs):
    rows = [
        [distance, *_shares([[outcomes(k, 50, distance, "equidistant", runs)] for k in GROUPS])]
        for distance in (4, 4.5, 5)
    ]
    return markdown(["Distance", *_HEADER], rows)


_HEADER = [*(f"k = {k}" for k in GROUPS), "All", "Verdict alone", "k alone"]


def _shares(cells):
    by_k = [np.vstack(cell) for cell in cells]
    pooled = np.vstack(by_k)
    both = [right.all(axis=1).mean() for right in (*by_k, pooled)]
    return [f"{share:.0%}" for share in (*both, *pooled.mean(axis=0))]


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
