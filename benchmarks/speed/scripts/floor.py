"""The least that clustering a large matrix takes: `floor.py MATRIX.h5ad`."""

import sys

from anndata import read_h5ad
from sklearn.decomposition import PCA

PCA(50, svd_solver="randomized", random_state=1).fit_transform(read_h5ad(sys.argv[1]).X)
