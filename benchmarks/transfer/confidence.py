"""Whether confident calls are right, in held-out patients at many case mixes."""

import numpy as np
import pandas as pd

from benchmarks.transfer.calling import PLATFORMS, Study
from benchmarks.transfer.cohorts import COHORTS
from benchmarks.validity.suite import markdown
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.space import deal_folds
from subtype_assets.methods.transfer.cross_validation import CONFIDENT

_LEAST = 20  # patients in a cohort


def mixes(rng, labels):
    """Rows of each cohort: everyone; then each subtype alone, at three quarters, and left out."""
    yield "all", np.arange(len(labels))
    for label in np.unique(labels):
        own, others = np.flatnonzero(labels == label), np.flatnonzero(labels != label)
        yield f"{label} alone", own
        yield f"{label} mostly", np.append(own, rng.permutation(others)[: len(own) // 3])
        if labels.max() > 1:
            yield f"without {label}", others


def trials(name, seed, platforms=PLATFORMS):
    """A row for each cohort of held-out patients. Half of the patients are discovery."""
    load, rule = COHORTS[name]
    (values, labels), rng = load(), generator(seed, name)
    is_new = deal_folds(labels, 2, rng) == 1
    study, new, truth = (
        Study(values[~is_new], labels[~is_new], rule),
        values[is_new],
        labels[is_new],
    )
    for mix, rows in mixes(rng, truth):
        for platform in platforms if len(rows) >= _LEAST else []:
            calls = study.call(PLATFORMS[platform](rng, new[rows], values[~is_new]))
            is_sure = calls.confidence >= CONFIDENT
            yield {
                "cohort": name,
                "platform": platform,
                "mix": mix,
                "patients": len(rows),
                "is_withheld": bool(np.all(calls.labels < 0)),
                "sure": is_sure.sum(),
                "right": np.sum(is_sure & (calls.labels == truth[rows])),
            }


def confidence_table(seed):
    found = pd.DataFrame([row for name in COHORTS for row in trials(name, seed)])
    rows = []
    for (name, platform), own in found.groupby(["cohort", "platform"], sort=False):
        whole, other = own.iloc[0], own.iloc[1:]
        shares = (other["right"] / other["sure"])[other["sure"] > 0]
        rows.append(
            [
                name,
                platform,
                _share(whole["sure"], whole["patients"]),
                _share(whole["right"], whole["sure"]),
                f"{other['is_withheld'].sum()} of {len(other)}",
                _share(other["right"].sum(), other["sure"].sum()),
                f"{shares.min():.0%}" if len(shares) else "",
            ]
        )
    header = ["Labels", "Platform", "Confident", "Right", "Other mixes: withheld", "Right", "Worst"]
    return markdown(header, rows)


def _share(part, whole):
    return f"{part / whole:.0%}" if whole else ""
