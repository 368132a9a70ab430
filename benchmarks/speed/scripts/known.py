"""Our labels for each cohort in OUT/cohorts.tsv: `known.py DATA OUT`."""

import sys
from pathlib import Path

import pandas as pd

from subtype_assets.methods.estimators import SubtypeTree

data, out = map(Path, sys.argv[1:])
for name, scale in pd.read_table(out / "cohorts.tsv").to_numpy():
    values = pd.read_table(data / name / "matrix.tsv.gz", index_col=0).T
    tree = SubtypeTree(scale=scale).fit(values)
    labels = pd.Series(tree.labels_, tree.patients_, name="subtype")
    labels[labels >= 0].to_csv(out / f"{name}.tsv", sep="\t", index_label="patient")
