"""The real cohorts, from SUBTYPE_DATA."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.prepare.normalise import Normaliser
from subtype_assets.methods.views import View

# The cohorts with known classes on which the rules' settings were chosen.
_NAMES = """
    alizadeh_2000 bhattacharjee_2001 bredel_2005 chowdary_2006 khan_2001 nutt_2003 singh_2002
    west_2001 yeoh_2002 chiaretti_all cptac_ucec_proteome cptac_ucec_rnaseq paediatric_lgg_braf
    platelets_rnaseq ra_blood_methylation tcga_crc_rnaseq tcga_four_tumours_rnaseq
    tcga_glioma_methylation tcga_laml_mirna tcga_stad_mirna tcga_tgct_mirna tcga_thym_mirna
    tcga_ucec_mirna kool_medulloblastoma tcga_pcpg_mirna
"""
TUNED_ON = _NAMES.split()


def read(path):
    return pd.read_csv(Path(os.environ["SUBTYPE_DATA"]) / path, sep="\t", index_col=0)


@cache
def lung():
    """log2(TPM + 1) of the TCGA tumours, and their histology."""
    samples = read("lung/tcga/samples.tsv").query("one_tumor_per_patient")
    parts = [read(f"lung/tcga/TCGA-{name}.htseq_counts.tsv.gz") for name in ("LUAD", "LUSC")]
    counts = pd.concat(parts, axis=1)[samples.index]
    lengths = read("lung/genes_gencode_v22.tsv.gz").loc[counts.index, "exonic_length"].dropna()
    raw = counts.loc[lengths.index].to_numpy(np.float32).T
    values = Normaliser.fit(raw, "counts", lengths.to_numpy()).transform(raw)
    return values, samples["histology"].to_numpy(str)


def clusters(values, k):
    return kmeans(View("x", values).scores, k, 1)


def most_variable(values, count=2000):
    return Preparation.fit(values, most_variable=count).transform(values)


def known_classes(name):
    samples = read(f"known_classes/{name}/samples.tsv").dropna(subset="known")
    values = read(f"known_classes/{name}/matrix.tsv.gz")[samples.index].to_numpy(np.float32).T
    scale = read("known_classes/INDEX.tsv").loc[name, "scale"]
    values = Normaliser.fit(values, scale).transform(values)
    return most_variable(values), pd.factorize(samples["known"], sort=True)[0]


def lung_clusters(k, histologies=("LUAD", "LUSC")):
    values, histology = lung()
    values = most_variable(values[np.isin(histology, histologies)])
    return values, clusters(values, k)


# A name, and how to get the values and labels; then the rule of the preset that suits such labels.
COHORTS = {
    "Lung, 4 clusters": (lambda: lung_clusters(4), "euclidean"),
    "Lung, 4 clusters, `discriminant`": (lambda: lung_clusters(4), "discriminant"),
    "Adenocarcinoma, 3 clusters": (lambda: lung_clusters(3, ["LUAD"]), "euclidean"),
    "Squamous, 2 clusters": (lambda: lung_clusters(2, ["LUSC"]), "euclidean"),
    "Glioma, 3 genotypes": (lambda: known_classes("tcga_glioma_methylation"), "discriminant"),
    "Leukaemia, 6 classes": (lambda: known_classes("yeoh_2002"), "discriminant"),
    "Four tumour types": (lambda: known_classes("tcga_four_tumours_rnaseq"), "discriminant"),
    "Endometrium, 2 histologies": (lambda: known_classes("tcga_ucec_mirna"), "discriminant"),
}
