"""Whole jobs: each side's command, and the quality of its answer."""

import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.discovery.known_classes import agreement, cohorts, data, known
from benchmarks.speed.cases import SUBTYPE, Case
from benchmarks.speed.large import methylome, proteome
from benchmarks.speed.stopwatch import ROOT, measure
from subtype_assets import Lake

_LUNG_TABLES = {
    "labels": "select patient, subtype from labels",
    "markers": "select effect, fdr from feature_tests",
    "sets": "select fdr from enrichment",
    "survival": "select endpoint, p_value from survival_tests "
    "where cohort = 'discovery' and test = 'logrank'",
}


def cases(is_tiny):
    """Tiny cases have fewer draws, cohorts, patients and probes. They only show that all runs."""
    draws, count, divisor = (10, 2, 50) if is_tiny else (1000, None, 1)
    rare = (proteome, 50_000 // min(divisor, 10), 2000 // min(divisor, 4))
    return {
        "lung/ours": Case(_lung_study),
        "lung/python": Case(partial(_lung_script, "lung.py", draws)),
        "lung/r": Case(partial(_lung_script, "lung.R", draws)),
        "known/ours": Case(partial(_known, count, "known.py")),
        "known/r": Case(partial(_known, count, "known.R", options=[draws])),
        "known/r_50": Case(partial(_known, count, "known.R", options=[50])),
        "rare/ours": Case(_large_study, rare),
        "rare/estimator": Case(partial(_large_script, "tree.py"), rare),
        "rare/scanpy": Case(partial(_large_script, "leiden.py"), rare),
        "rare/floor": Case(_floor, rare),
        "tall/tenth": Case(_large_study, (proteome, 50_000 // divisor, 300)),
        "tall/whole": Case(_large_study, (proteome, 500_000 // divisor, 300)),
        "wide/tenth": Case(_large_study, (methylome, 1000, 85_000 // divisor)),
        "wide/whole": Case(_large_study, (methylome, 1000, 850_000 // divisor)),
    }


def _script(name, *arguments):
    program = "Rscript" if name.endswith(".R") else sys.executable
    return measure(program, Path(__file__).with_name("scripts") / name, *arguments)


def _lung_study(lake, _):
    for folder in ("cohorts", "studies"):
        shutil.copytree(ROOT / "examples/nsclc" / folder, lake / folder)
    costs = measure(SUBTYPE, "run", "nsclc_tree", "--lake", lake)
    yield "job", costs  # so that a fault in scoring does not lose the time
    tables = {name: Lake(lake).sql(query) for name, query in _LUNG_TABLES.items()}
    yield "job", costs | lung_quality(**tables)


def _lung_script(name, draws, folder, _):
    costs = _script(name, data(), folder, draws)
    yield "job", costs
    tables = {table: pd.read_table(folder / f"{table}.tsv") for table in _LUNG_TABLES}
    yield "job", costs | lung_quality(**tables) | _versions(folder)


def lung_quality(labels, markers, sets, survival):
    clinical = pd.read_table(data("lung/tcga/clinical.tsv"), index_col="patient_id")
    found = labels["subtype"].to_numpy()
    histology = clinical.loc[labels["patient"], "histology"].to_numpy()
    return {
        "patients": len(found),
        "k": len(set(found)),
        "ari": adjusted_rand_score(histology, found),
        "purity": pd.crosstab(found, histology).max(axis=1).sum() / len(found),
        "logrank_p": survival.set_index("endpoint")["p_value"]["pfi"].item(),
        "markers": int(((markers["fdr"] < 0.05) & (markers["effect"] > 1)).sum()),
        "sets": int((sets["fdr"] < 0.05).sum()),
    }


def _versions(folder):
    path = folder / "versions.txt"
    return {"versions": path.read_text().strip()} if path.exists() else {}


def _known(count, name, folder, _, options=()):
    index = cohorts().query("group in ['development', 'set aside']")[:count]
    index[["scale"]].to_csv(folder / "cohorts.tsv", sep="\t")
    costs = _script(name, data("known_classes"), folder, *options)
    yield "job", costs
    aris = pd.Series(np.nan, index.index)
    for cohort in index.index:
        labels = pd.read_table(folder / f"{cohort}.tsv", dtype=str, index_col="patient")
        aris[cohort] = agreement(known(cohort), labels["subtype"])
    set_aside = aris[index["group"] == "set aside"]
    yield "job", costs | {"ari": aris.mean(), "ari_set_aside": set_aside.mean()}


def _large_study(lake, source):
    (lake / "data").symlink_to(source / "data")
    for folder in ("cohorts", "studies"):
        shutil.copytree(source / folder, lake / folder)
    costs = measure(SUBTYPE, "run", "--lake", lake)
    yield "job", costs
    yield "job", costs | _recovery(source, Lake(lake).sql("select patient, subtype from labels"))


def _large_script(name, folder, source):
    costs = _script(name, source / "data/values.h5ad", folder / "labels.tsv")
    yield "job", costs
    yield "job", costs | _recovery(source, pd.read_table(folder / "labels.tsv"))


def _floor(_, source):
    yield "job", _script("floor.py", source / "data/values.h5ad")


def _recovery(source, labels):
    planted = pd.read_parquet(source / "data/planted.parquet")["planted"]
    return recovery(planted, labels.set_index("patient")["subtype"])


def recovery(planted, labels):
    """The ARI; and recall and precision in the group that best matches the rarest subtype."""
    is_rare = planted == planted.value_counts().idxmin()
    groups = is_rare[labels.index].groupby(labels).agg(["sum", "size"])
    hits, size = groups.loc[(groups["sum"] / (groups["size"] + is_rare.sum())).idxmax()]
    return {
        "k": len(groups),
        "ari": agreement(planted, labels),
        "recall": hits / is_rare.sum(),
        "precision": hits / size,
    }
