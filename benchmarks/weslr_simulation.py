"""The subtype-WESLR paper's simulation: `python -m benchmarks.weslr_simulation [--repeats N]`.

The paper took its singular values and vectors from real profiles, and published no generator.
This one follows its description, with a power-law spectrum and random directions in their place.
"""

import argparse

import numpy as np
import pandas as pd

from subtype_assets.methods.agreement import normalised_mutual_information
from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.procedure import (
    FeatureRule,
    apply_preparations,
    combine,
    partition,
    prepare,
    voters_at,
)
from subtype_assets.methods.registry import ENSEMBLES, make
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.views import Views

K = 4
TRUTH = np.repeat(np.arange(K), 50)
NOISE = (0.0, 0.2, 0.3)
# Each view's width, and the block that it puts each group in: no view tells all four apart.
VIEWS = {"first": (300, [0, 1, 1, 2]), "second": (250, [0, 1, 0, 2]), "third": (150, [0, 0, 1, 2])}
BASE = ("snf", "iclusterplus", "lracluster", "mocluster")
OTHERS = ("kmeans", "spectral", "nemo", "pfa")


def simulate(width: int, blocks: list[int], noise: float, random: np.random.Generator) -> Floats:
    """One view; `noise` is the added variance as a share of the view's own."""
    means = random.choice([0, 0.25, 0.5, 0.75], 3, replace=False)[blocks][TRUTH]
    patterns = np.linalg.svd(random.normal(means[:, None], 1, (len(TRUTH), width)), False)[0]
    rank = patterns.shape[1]
    directions = np.linalg.qr(random.normal(size=(width, rank)))[0]
    values = patterns * np.arange(1, rank + 1) ** -0.8 @ directions.T
    return values + random.normal(0, np.sqrt(noise * values.var()), values.shape)


def one_repeat(task: tuple[float, int]) -> dict[str, float]:
    """Each method's NMI with the planted groups. The levels of noise share their cohorts."""
    noise, repeat = task
    raw = Views.of({n: simulate(*v, noise, generator(repeat, n)) for n, v in VIEWS.items()})
    rule = FeatureRule(standardise=True, balance=True)
    views = apply_preparations(raw, {view.name: prepare(view, rule, None, repeat) for view in raw})
    runs = {name: partition(views, make(name, {}), [K], 1, repeat) for name in BASE + OTHERS}
    voters = {K: voters_at({name: runs[name] for name in BASE}, K)}
    labels = {n: combine(views, voters, make(n, {}), None, repeat)[K].labels for n in ENSEMBLES}
    labels |= {name: run[0].labels[K] for name, run in runs.items()}
    scores = {name: normalised_mutual_information(at, TRUTH) for name, at in labels.items()}
    alone = [partition(Views([view]), make("kmeans", {}), [K], 1, repeat)[0] for view in views]
    return scores | {
        "median base learner": float(np.median([scores[name] for name in BASE])),
        "kmeans, best single view": max(
            normalised_mutual_information(run.labels[K], TRUTH) for run in alone
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.weslr_simulation")
    parser.add_argument("--repeats", type=int, default=50, help="cohorts at each level of noise")
    repeats = range(parser.parse_args().repeats)
    levels = [pd.DataFrame(fan_out(one_repeat, [(noise, r) for r in repeats])) for noise in NOISE]
    print(f"| NMI, mean (SD) | {' | '.join(f'{noise:.0%} noise' for noise in NOISE)} |")
    print(f"|---{'|---:' * len(NOISE)}|")
    for name in levels[0]:
        cells = [f"{level[name].mean():.2f} ({level[name].std():.2f})" for level in levels]
        print(f"| {name} | {' | '.join(cells)} |")
    for noise, level in zip(NOISE, levels, strict=True):
        wins = (level["weslr"] > level["median base learner"]).sum()
        print(f"At {noise:.0%} noise WESLR beat its median learner in {wins} of {len(level)}.")


if __name__ == "__main__":
    main()
