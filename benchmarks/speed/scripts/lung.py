"""Lung counts to subtypes, markers, survival and pathways: `lung.py DATA OUT DRAWS`."""

import sys
from pathlib import Path

import gseapy
import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test
from matplotlib.figure import Figure
from scipy.stats import false_discovery_control, median_abs_deviation, ttest_ind
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA

DATA, OUT, DRAWS = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])


def log_cpm():
    samples = pd.read_table(DATA / "lung/tcga/samples.tsv").query("one_tumor_per_patient")
    files = sorted(DATA.glob("lung/tcga/*.htseq_counts.tsv.gz"))
    counts = pd.concat([pd.read_table(path, index_col=0) for path in files], axis=1)
    counts = counts[samples["sample_id"]].set_axis(samples["patient_id"], axis=1)
    cpm = 1e6 * counts / counts.sum()
    return np.log2(cpm[(cpm > 1).mean(axis=1) >= 0.1] + 1).T


def consensus(points, k):
    """How often k-means puts two patients together, of the draws of 80% that hold both."""
    random, n = np.random.default_rng(k), len(points)
    members = np.zeros((n, DRAWS, k), np.float32)
    for draw in range(DRAWS):
        drawn = random.choice(n, int(0.8 * n), replace=False)
        members[drawn, draw, KMeans(k, n_init=1, random_state=draw).fit_predict(points[drawn])] = 1
    together, held = members.reshape(n, -1), members.sum(axis=2)
    return together @ together.T / np.maximum(held @ held.T, 1)


def subtypes(values):
    variable = values.iloc[:, np.argsort(-median_abs_deviation(values))[:5000]]
    points = PCA(50, random_state=1).fit_transform(variable)
    shares = Parallel(-1)(delayed(consensus)(points, k) for k in range(2, 9))
    best = np.argmin([np.mean((own > 0.1) & (own < 0.9)) for own in shares])
    tree = AgglomerativeClustering(best + 2, metric="precomputed", linkage="average")
    return pd.Series(tree.fit_predict(1 - shares[best]), values.index, name="subtype")


def markers(values, is_in):
    t, p_value = ttest_ind(values[is_in], values[~is_in], equal_var=False)
    effect = values[is_in].mean() - values[~is_in].mean()
    return pd.DataFrame({"effect": effect, "t": t, "fdr": false_discovery_control(p_value)})


def pathways(t, symbols):
    ranking = t.groupby(symbols).mean().sort_values(ascending=False)
    sets = str(DATA / "genesets/hallmark.v7.5.1.symbols.gmt")
    found = gseapy.prerank(ranking, sets, permutation_num=1000, threads=cpu_count()).res2d
    return found.rename(columns={"FDR q-val": "fdr"})


def survival(clinical, endpoint):
    time, event = f"{endpoint}_days", f"{endpoint}_event"
    followed, figure = clinical.dropna(subset=[time, event]), Figure()
    axes = figure.subplots()
    for subtype, own in followed.groupby("subtype"):
        KaplanMeierFitter().fit(own[time], own[event], label=str(subtype)).plot(ax=axes)
    figure.savefig(OUT / f"{endpoint}.pdf")
    terms = ["subtype", "histology", "sex", "age", "stage", "smoking_status"]
    complete = followed[[time, event, *terms]].astype({"subtype": str}).dropna()
    print(CoxPHFitter().fit(pd.get_dummies(complete, drop_first=True), time, event).summary)
    test = multivariate_logrank_test(followed[time], followed["subtype"], followed[event])
    return {"endpoint": endpoint, "p_value": test.p_value}


if __name__ == "__main__":
    values = log_cpm()
    labels = subtypes(values)
    tests = {subtype: markers(values, labels == subtype) for subtype in labels.unique()}
    symbols = pd.read_table(DATA / "lung/genes_gencode_v22.tsv.gz", index_col=0)["symbol_v36"]
    clinical = pd.read_table(DATA / "lung/tcga/clinical.tsv", index_col=0).join(labels, how="inner")
    tables = {
        "labels": labels.rename_axis("patient"),
        "markers": pd.concat(tests),
        "sets": pd.concat({subtype: pathways(own["t"], symbols) for subtype, own in tests.items()}),
        "survival": pd.DataFrame([survival(clinical, endpoint) for endpoint in ("pfi", "os")]),
    }
    for name, table in tables.items():
        table.to_csv(OUT / f"{name}.tsv", sep="\t")
