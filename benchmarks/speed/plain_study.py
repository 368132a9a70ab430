"""The lung study as one would script it on pandas, scikit-learn, MiniSom, gseapy and lifelines.

Run whole, it takes about an hour. So a part that repeats is run for a stated share, and its time
is scaled up. iClusterPlus, SNF, PVCA, the verdict and the lineage are left out, since these
libraries lack them.
"""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.speed.inputs import HALLMARK, LUNG_COUNTS
from benchmarks.speed.session import Record, real_data

K, KS, SEEDS = 4, (3, 4, 5, 6), 3
SIDE = 13  # as ours, for this many patients
USUAL_EPOCHS, OUR_EPOCHS = 100, 5
SOM_STEPS = 150
PERMUTATIONS, FEW_PERMUTATIONS = 1000, (10, 60)
COVARIATES = ["histology", "sex", "age", "stage", "smoking_status"]

parts: dict[str, float] = {}


@contextmanager
def part(name: str, scale: float = 1) -> Iterator[None]:
    started = time.perf_counter()
    yield
    parts[name] = parts.get(name, 0) + (time.perf_counter() - started) * scale


def main() -> Record:
    started = time.perf_counter()
    with part("imports"):
        import gseapy  # noqa: F401
        import lifelines  # noqa: F401
        import matplotlib.pyplot  # noqa: F401
        import sklearn.cluster  # noqa: F401
    with part("reading"):
        expression, clinical, mutated = read()
    labels = cluster(expression.to_numpy())
    with part("survival"):
        survival(clinical.assign(subtype=labels))
    with part("profiles"):
        profiles(expression, clinical, mutated, labels)
    enrichment(expression, labels)
    total = sum(parts.values())
    return {
        "seconds": total,
        "with_our_som_steps": total - parts["som training"] * (1 - OUR_EPOCHS / USUAL_EPOCHS),
        "measured_seconds": time.perf_counter() - started,
        "parts": parts,
    }


def read():
    import numpy as np
    import pandas as pd

    def table(path, **options):
        return pd.read_csv(real_data() / path, sep="\t", index_col=0, **options)

    samples = table("lung/tcga/samples.tsv").query("one_tumor_per_patient")
    genes = table("lung/genes_gencode_v22.tsv.gz").query("biotype == 'protein_coding'")
    counts = pd.concat(map(table, LUNG_COUNTS), axis=1)[samples.index]
    rates = counts.div(genes["exonic_length"], axis=0).dropna()
    expression = np.log2(1 + 1e6 * rates / rates.sum()).rename(genes["symbol"])
    expression = expression[~expression.index.duplicated() & (expression.std(axis=1) > 0)]
    expression = expression.set_axis(samples["patient_id"], axis=1).T
    calls = table("lung/tcga/TCGA-LUAD-LUSC.campbell2016.maf.gz")
    calls = calls.query("Variant_Classification != 'Silent'").reset_index()
    calls = calls.assign(patient=calls["Tumor_Sample_Barcode"].str[:12])
    mutated = calls.groupby(["patient", "Hugo_Symbol"]).size().unstack(fill_value=0) > 0
    return expression, table("lung/tcga/clinical.tsv").reindex(expression.index), mutated


def cluster(values):
    """Each learner runs once, at k = 4, and counts once for every k and seed that it needs."""
    import numpy as np
    from scipy.optimize import linear_sum_assignment
    from sklearn.cluster import AgglomerativeClustering, KMeans, SpectralClustering
    from sklearn.decomposition import PCA
    from sklearn.metrics import confusion_matrix, silhouette_score

    learners = [
        ("k-means", KMeans(K, n_init=10, random_state=1), len(KS) * SEEDS),
        ("spectral", SpectralClustering(K, affinity="nearest_neighbors", random_state=1), len(KS)),
        ("Ward", AgglomerativeClustering(K), 1),  # One tree serves every k.
    ]
    with part("PCA"):
        PCA(10, random_state=1).fit_transform(values)
    nodes, found = som(values), []
    for name, learner, runs in learners:
        with part(name, runs):
            found.append(learner.fit_predict(values))
        with part("clustering the maps", SEEDS * min(runs, len(KS))):
            learner.fit_predict(nodes)
    with part("vote and silhouette", len(KS)):
        votes = np.zeros((len(values), K))
        for labels in found:
            names = linear_sum_assignment(confusion_matrix(labels, found[0]), maximize=True)[1]
            votes[np.arange(len(values)), names[labels]] += 1
        silhouette_score(values, votes.argmax(axis=1))
    return votes.argmax(axis=1)


def som(values):
    """One map for each seed, shared by three learners. It is trained only far enough to time."""
    from minisom import MiniSom

    trained = MiniSom(SIDE, SIDE, values.shape[1], sigma=SIDE / 4, random_seed=1)
    trained.random_weights_init(values)
    with part("som training", SEEDS * USUAL_EPOCHS * len(values) / SOM_STEPS):
        trained.train(values, SOM_STEPS, random_order=True)
    with part("som winners", SEEDS * len(values) / SOM_STEPS):
        for patient in values[:SOM_STEPS]:
            trained.winner(patient)
    return trained.get_weights().reshape(SIDE * SIDE, -1)


def survival(clinical):
    import pandas as pd
    from lifelines import CoxPHFitter, KaplanMeierFitter
    from lifelines.statistics import multivariate_logrank_test, proportional_hazard_test
    from matplotlib.figure import Figure

    for endpoint in ("pfi", "os"):
        days, event = f"{endpoint}_days", f"{endpoint}_event"
        known = clinical.dropna(subset=[days, event])
        multivariate_logrank_test(known[days], known["subtype"], known[event])
        figure = Figure()
        for _, group in known.groupby("subtype"):
            KaplanMeierFitter().fit(group[days], group[event]).plot(ax=figure.gca())
        figure.savefig(io.StringIO(), format="svg")
        known = known.astype({"subtype": str})
        for terms in [*([name] for name in ["subtype", *COVARIATES]), ["subtype", *COVARIATES]]:
            design = pd.get_dummies(known[[days, event, *terms]].dropna(), drop_first=True)
            model = CoxPHFitter().fit(design, days, event)
        proportional_hazard_test(model, design, "km")


def profiles(expression, clinical, mutated, labels):
    import pandas as pd
    from scipy.stats import chi2_contingency, ttest_ind

    subtypes = pd.Series(labels, expression.index)
    for name in ("histology", "sex", "stage", "smoking_status"):
        chi2_contingency(pd.crosstab(clinical[name], subtypes))
    for gene in mutated.mean().nlargest(100).index:
        chi2_contingency(pd.crosstab(mutated[gene], subtypes))
    for subtype in range(K):
        ttest_ind(expression[labels == subtype], expression[labels != subtype])


def enrichment(expression, labels):
    """One subtype at two small numbers of permutations; the line through them gives 1,000."""
    import gseapy

    classes, seconds = ["this" if label == 0 else "rest" for label in labels], []
    for permutations in FEW_PERMUTATIONS:
        started = time.perf_counter()
        gseapy.gsea(
            expression.T,
            str(real_data() / HALLMARK),
            classes,
            permutation_num=permutations,
            threads=int(os.environ["OMP_NUM_THREADS"]),
        )
        seconds.append(time.perf_counter() - started)
    few, more = FEW_PERMUTATIONS
    each = max(0, seconds[1] - seconds[0]) / (more - few)
    parts["GSEA"] = K * (seconds[1] + each * (PERMUTATIONS - more))
