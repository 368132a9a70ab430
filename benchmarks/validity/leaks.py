"""Outcomes among the features, and discovery's patients among validation's."""

import numpy as np
from scipy.stats import rankdata, zscore

from benchmarks.validity.suite import markdown
from subtype_assets.methods.checks.disguised import copied_from
from subtype_assets.methods.checks.measured import Measured
from subtype_assets.methods.checks.outcomes import find_copy
from subtype_assets.methods.seeds import generator


def _flipped(rng, flags, share):
    return np.where(rng.random(len(flags)) < share, 1 - flags, flags)


LEAKS = {
    "Vital status": lambda rng, time, event: event,
    "Status as 2 and 1, 3% of it wrong": lambda rng, time, event: 2 - _flipped(rng, event, 0.03),
    "Status with noise, 30% missing": lambda rng, time, event: np.where(
        rng.random(len(time)) < 0.3, np.nan, 5 * event + rng.normal(0, 0.5, len(time))
    ),
    "Log of the time, rounded": lambda rng, time, event: np.log(time).round(1),
    "Time in two classes": lambda rng, time, event: time > np.median(time),
    "Days to death, 0 if alive": lambda rng, time, event: (365 * time).round() * event,
    "None: a marker with a hazard ratio of 3 per SD": None,
}


def leak_is_found(name, run, patients=150, features=200):
    rng = generator(run, "leaks")
    values = rng.normal(size=(patients, features))
    death, censoring = rng.exponential(3.0 ** -values[:, 0]), rng.exponential(1.5, patients)
    time, event = np.minimum(death, censoring), (death < censoring).astype(float)
    if LEAKS[name]:
        values[:, -1] = LEAKS[name](rng, time, event)
    outcomes = event, time, np.where(event == 1, time, np.nan)
    return any(find_copy(values, outcome) is not None for outcome in outcomes)


def _each_feature(rng, x):
    return x * rng.lognormal(0, 1, x.shape[1]) + rng.normal(0, 3, x.shape[1])


def _each_sample(rng, x):
    return x * rng.uniform(0.5, 2, (len(x), 1)) + rng.normal(size=(len(x), 1))


DISGUISES = {
    "Rounded to one decimal": lambda rng, x: x.round(1),
    "Z-scores": lambda rng, x: zscore(x),
    "A line for each feature": _each_feature,
    "A line for each feature, then for each sample": lambda rng, x: _each_sample(
        rng, _each_feature(rng, x)
    ),
    "Unlogged": lambda rng, x: 2**x,
    "Ranks within each feature": lambda rng, x: rankdata(x, axis=0),
    "Ranks within each sample": lambda rng, x: rankdata(x, axis=1),
    "Noise of 0.3 SD": lambda rng, x: x + rng.normal(0, 0.3, x.shape),
}


def copies_found(disguise, run, features=200):
    """Flags for 20 copies of one subtype's patients, and for 20 new patients beside them."""
    rng = generator(run, "disguises")
    subtypes = np.arange(140) % 2 * (np.arange(140) < 100)
    values = rng.normal(8, 2, features) + rng.normal(size=(140, features))
    values += rng.normal(size=(140, 2)) @ rng.normal(0, 0.5, (2, features))
    values += np.outer(subtypes, rng.normal(size=features))
    delivered = DISGUISES[disguise](rng, np.vstack([values[:40:2], values[120:]]))
    found = copied_from(Measured(delivered, "numeric"), Measured(values[:100], "log2"))
    return found[:20], found[20:]


def leaks_table(runs):
    rows = [
        [name, f"{sum(leak_is_found(name, run) == (not leak) for run in range(runs))} of {runs}"]
        for name, leak in LEAKS.items()
    ]
    return markdown(["Outcome among 200 features", "Passed, or stopped for nothing"], rows)


def disguises_table(runs):
    rows = []
    for name in DISGUISES:
        copies, others = map(
            np.array, zip(*(copies_found(name, r) for r in range(runs)), strict=True)
        )
        counts = (~copies).any(axis=1).sum(), others.any(axis=1).sum()
        rows.append([name, *(f"{count} of {runs}" for count in counts)])
    return markdown(["Copies", "Any copy kept", "Any new patient left out"], rows)
