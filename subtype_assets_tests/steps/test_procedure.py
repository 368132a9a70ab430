"""A study's assets are the one procedure, cached stage by stage."""

import numpy as np
import pandas as pd

from subtype_assets.methods.procedure import ConsensusProcedure, FeatureRule
from subtype_assets.methods.registry import make
from subtype_assets.methods.views import Views
from subtype_assets.steps import tables
from subtype_assets_tests.lakes import build_one, small_lake, write

LEARNERS = ["kmeans", "spectral", "som_hierarchical"]
SETTINGS = {
    "learners": LEARNERS,
    "k": [5, 6],
    "seeds": 2,
    "seed": 7,
    "features": {"most_variable": 100},
}


def test_assets_give_the_labels_of_the_procedure(tmp_path):
    lake = small_lake(tmp_path, **SETTINGS)
    values = build_one(lake, "studies/small/harmonised/mrna")(tables.HARMONISED_VALUES).values
    stored = build_one(lake, "studies/small/labels")(tables.CANDIDATES)
    learners = {name: make(name, {}) for name in LEARNERS}
    procedure = ConsensusProcedure(
        {"mrna": FeatureRule(most_variable=100)}, learners, make("vote", {}), [5, 6], 2, 7
    )
    found = procedure.fit(Views.of({"mrna": values}))
    for k, at_k in stored.groupby("k"):
        np.testing.assert_array_equal(at_k["cluster"] - 1, found.consensus[k].labels)
        assert at_k["is_chosen"].all() == (k == found.k)


def test_shuffled_files_give_the_same_labels_and_content(tmp_path):
    made = []
    for name in ("sorted", "shuffled"):
        lake = small_lake(tmp_path / name, **SETTINGS)
        if name == "shuffled":
            counts = pd.read_csv(
                lake.layout.root / "data/demo/north.counts.tsv", sep="\t", index_col=0
            )
            shuffled = counts.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
            write(lake, "data/demo/north.counts.tsv", shuffled.reset_index())
        made.append(build_one(lake, "studies/small/labels").artefact)
    assert made[0].content == made[1].content
