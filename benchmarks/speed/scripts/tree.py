"""Our labels alone, with no lake: `tree.py MATRIX.h5ad LABELS.tsv`."""

import sys

import pandas as pd
from anndata import read_h5ad

from subtype_assets.methods.estimators import SubtypeTree

tree = SubtypeTree(scale="log2").fit(read_h5ad(sys.argv[1]).to_df())
labels = pd.Series(tree.labels_, tree.patients_, name="subtype")
labels[labels >= 0].to_csv(sys.argv[2], sep="\t", index_label="patient")
