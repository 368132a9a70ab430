"""Confident calls on another platform, whatever the cohort's mix of subtypes."""

import numpy as np

from benchmarks.transfer.calling import Study, shifted
from benchmarks.validity.suite import markdown
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.transfer.cross_validation import CONFIDENT

MIXES = {
    "Discovery's": [1, 1, 1],
    "70, 20 and 10%": [7, 2, 1],
    "One subtype": [1, 0, 0],
}


def confident_calls(mix, has_gaps, run, patients=120, features=100):
    """Whether each confident call is right. Without gaps, the subtypes are sectors of one cloud."""
    rng = generator(run, "case mix")
    corners = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(3) * 2 * np.pi / 3])
    places = rng.normal(size=(1500, 4))
    if has_gaps:
        places[:, :2] = (places[:, :2] + 3.5 * corners[rng.integers(3, size=1500)]) / 2
    labels = (places[:, :2] @ corners.T).argmax(axis=1)
    loadings = rng.normal(size=(4, features)) * np.array([[0.8], [0.8], [0.4], [0.4]])
    values = 8 + places @ loadings + rng.normal(size=(1500, features))
    chances = np.array(MIXES[mix])[labels[200:]]
    rows = 200 + rng.choice(1300, patients, replace=False, p=chances / chances.sum())
    calls = Study(values[:200], labels[:200], "euclidean").call(shifted(rng, values[rows], values))
    return (calls.labels == labels[rows])[calls.confidence >= CONFIDENT]


def case_mix_table(runs):
    rows = []
    for has_gaps, mix in [(True, "One subtype"), *((False, mix) for mix in MIXES)]:
        found = [confident_calls(mix, has_gaps, run) for run in range(runs)]
        withheld = sum(not len(own) for own in found)
        wrong = sum(own.mean() < CONFIDENT for own in found if len(own))
        kind = "Behind gaps" if has_gaps else "Strata"
        rows.append([kind, mix, f"{withheld} of {runs}", f"{wrong} of {runs}"])
    return markdown(["Subtypes", "Mix", "Withheld", "Under 90% of confident calls right"], rows)
