"""Draws verdict.png from three simulated cohorts: `python docs/images/verdict.py`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from subtype_assets.methods.hierarchy.procedure import TreeProcedure
from subtype_assets.methods.hierarchy.results import Hierarchy
from subtype_assets.methods.procedure import FeatureRule
from subtype_assets.methods.views import Views
from subtype_assets.report.palette import COLOURS, INK

PATIENTS, GENES = 300, 200
MEANINGS = {
    "subtypes": "A gap parts the groups",
    "no_evidence": "A cut can be made, but there is no gap",
    "follows_batch": "A gap, but it follows the plate",
}


def cohorts():
    """Each one's title, its patients' places along one programme of genes, and their plates."""
    random = np.random.default_rng(1)
    kind, plate = random.random((2, PATIENTS)) < [[0.4], [0.5]]
    spread = random.normal(size=PATIENTS)
    for title, place, plates in [
        ("Two kinds of tumour", 6 * kind + spread, plate),
        ("One kind, from mild to severe", 3 * spread, plate),
        ("One kind, measured on two plates", 6 * kind + spread, kind),
    ]:
        programme = random.normal(0, 0.15, GENES)
        values = np.outer(place, programme) + random.normal(size=(PATIENTS, GENES))
        yield title, Views.of({"mrna": values}), np.where(plates, "plate 2", "plate 1")


def judge(views, plates):
    """The verdict of the default study's search, and the split on which it rests."""
    procedure = TreeProcedure({"mrna": FeatureRule()}, [2], 1, 5)
    tree = procedure.fit(views, pd.DataFrame({"plate": plates})).tree
    genes = {"mrna": [f"G{n}" for n in range(GENES)]}
    verdict = Hierarchy(tree, ["A", "B"], genes).verdict()["verdict"]
    return verdict, tree.root.set_aside[0] if verdict == "follows_batch" else tree.root.split


def draw():
    figure = Figure(figsize=(9.6, 5.8), layout="constrained")
    columns = figure.subplots(2, 3, sharey="row", height_ratios=[5, 4]).T
    for (top, bottom), (title, views, plates) in zip(columns, cohorts(), strict=True):
        verdict, split = judge(views, plates)
        sides, places = [~split.side, split.side], split.evidence.places
        scores = views.scores[:, :2] * [np.sign(views.scores[split.side, 0].mean()), 1]
        for side, colour, marker in zip(sides, COLOURS, "o^", strict=False):
            top.scatter(*scores[side].T, s=14, color=colour, marker=marker, alpha=0.7, lw=0)
        top.set(title=title, xlabel="Principal component 1", xticks=[], yticks=[])
        bottom.hist([places[side] for side in sides], 24, stacked=True, color=COLOURS[:2])
        bottom.set(xlabel="Place on the line between the groups", xticks=[])
        bottom.set_title(f"{verdict}\n", family="monospace", weight="bold", pad=10)
        bottom.text(0.5, 1.04, MEANINGS[verdict], ha="center", transform=bottom.transAxes)
        for axes in top, bottom:
            axes.spines[["top", "right"]].set_visible(False)
    columns[0, 0].set_ylabel("Principal component 2")
    columns[0, 1].set_ylabel("Held-out patients")
    note = f"Simulated data: {PATIENTS} patients and {GENES} genes in each cohort."
    figure.supxlabel(f"{note} Colours are the two sides of the cut.", size=10, color=INK)
    return figure


if __name__ == "__main__":
    draw().savefig(Path(__file__).with_suffix(".png"), dpi=130)
