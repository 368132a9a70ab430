"""scanpy's usual clustering: `leiden.py MATRIX.h5ad LABELS.tsv`."""

import sys

import scanpy as sc

sc.settings.n_jobs = -1
patients = sc.read_h5ad(sys.argv[1])
sc.pp.pca(patients)
sc.pp.neighbors(patients, transformer="sklearn")
sc.tl.leiden(patients, flavor="igraph", n_iterations=2, key_added="subtype")
patients.obs["subtype"].to_csv(sys.argv[2], sep="\t", index_label="patient")
