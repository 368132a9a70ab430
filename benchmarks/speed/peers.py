"""Each method's peers: Python functions, functions of peers.R, and times recorded in R."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, comb, sqrt
from typing import Any

import numpy as np

from benchmarks.speed.inputs import Data
from benchmarks.speed.ours import PAIRED_GENES, gene_names, named_sets

_SCREENED_GENES = 10
_MIXTURES = 30


@dataclass(frozen=True)
class Peer:
    """With no `run`, the peer is the function in peers.R that has the method's name.

    Attributes
    ----------
    share
        For a loop that is timed in part: the share done, given the number of patients.
    """

    name: str
    run: Callable[[Data], Any] | None = None
    share: Callable[[int], float] = lambda patients: 1.0


def kmeans(data: Data):
    from sklearn.cluster import KMeans

    return KMeans(data.k, n_init=10, random_state=1).fit_predict(data.values)


def ward(data: Data):
    from scipy.cluster.hierarchy import fcluster, linkage

    return fcluster(linkage(data.values, "ward"), data.k, "maxclust")


def spectral(data: Data):
    from sklearn.cluster import SpectralClustering

    model = SpectralClustering(data.k, affinity="nearest_neighbors", n_neighbors=30, random_state=1)
    return model.fit_predict(data.values)


def som(data: Data):
    """A map of the same size as ours, trained for as many steps."""
    from minisom import MiniSom
    from sklearn.cluster import KMeans

    patients, genes = data.values.shape
    side = ceil(sqrt(5 * sqrt(patients)))
    trained = MiniSom(side, side, genes, sigma=side / 4, random_seed=1)
    trained.random_weights_init(data.values)
    trained.train(data.values, 5 * patients, random_order=True)
    nodes = KMeans(data.k, n_init=10, random_state=1).fit(trained.get_weights().reshape(-1, genes))
    return nodes.labels_[
        [np.ravel_multi_index(trained.winner(x), (side,) * 2) for x in data.values]
    ]


def nmf(data: Data):
    """One of the 30 runs, on the 500 most variable genes."""
    from sklearn.decomposition import NMF

    values = data.values[:, np.argsort(-data.values.var(axis=0))[:500]]
    model = NMF(data.k, init="random", solver="mu", beta_loss="kullback-leibler", random_state=1)
    return (model.fit_transform(values) * model.components_.sum(axis=1)).argmax(axis=1)


def louvain(data: Data):
    import networkx
    from sklearn.decomposition import PCA
    from sklearn.neighbors import kneighbors_graph

    neighbours = kneighbors_graph(PCA(10, random_state=1).fit_transform(data.values), 20)
    graph = networkx.from_scipy_sparse_array(neighbours)
    runs = [networkx.community.louvain_communities(graph, seed=seed) for seed in range(10)]
    best = max(runs, key=lambda groups: networkx.community.modularity(graph, groups))
    labels = {patient: label for label, group in enumerate(best) for patient in group}
    return [labels[patient] for patient in range(len(labels))]


def silhouette(data: Data):
    from sklearn.metrics import silhouette_samples

    return silhouette_samples(data.values, data.classes)


def nearest_centroid(data: Data):
    from sklearn.neighbors import NearestCentroid

    return NearestCentroid().fit(data.values, data.classes).predict(data.values)


def _expression(data: Data):
    import pandas as pd

    return pd.DataFrame(data.values.T, gene_names(data)).add_prefix("P")


def gsea(data: Data):
    import gseapy

    classes = [f"class {group}" for group in data.pair]
    model = gseapy.GSEA(_expression(data), named_sets(data), classes, threads=1, seed=1)
    model.pheno_pos, model.pheno_neg = "class 0", "class 1"
    model.run()
    return model.res2d.sort_values("Term")["ES"]


def ssgsea(data: Data):
    import gseapy

    scores = gseapy.ssgsea(_expression(data), named_sets(data), threads=1).res2d
    return scores.query("Name == 'P0'").sort_values("Term")["ES"]


def kaplan_meier(data: Data):
    from lifelines import KaplanMeierFitter

    return KaplanMeierFitter().fit(data.time, data.event).survival_function_.iloc[1:, 0]


def logrank(data: Data):
    from lifelines.statistics import multivariate_logrank_test

    return multivariate_logrank_test(data.time, data.classes, data.event).test_statistic


def concordance(data: Data):
    from lifelines.utils import concordance_index

    return concordance_index(data.time, -data.values[:, 0], data.event)


def _cox(data: Data, genes: slice):
    import pandas as pd
    from lifelines import CoxPHFitter

    table = pd.DataFrame(data.values[:, genes]).assign(time=data.time, event=data.event)
    return CoxPHFitter().fit(table, "time", "event"), table


def cox_model(data: Data):
    from lifelines.statistics import proportional_hazard_test

    model, table = _cox(data, slice(5))
    proportional_hazard_test(model, table, "km")
    return model.params_


def cox_screen(data: Data):
    return [_cox(data, slice(gene, gene + 1))[0].params_ for gene in range(_SCREENED_GENES)]


def deconvolution(data: Data):
    from sklearn.svm import NuSVR

    basis = (data.signature.T - data.signature.mean()) / data.signature.std(ddof=1)
    fractions = []
    for mixture in data.mixtures[:_MIXTURES]:
        target = (mixture - mixture.mean()) / mixture.std(ddof=1)
        fits = [NuSVR(nu=nu, kernel="linear").fit(basis, target) for nu in (0.25, 0.5, 0.75)]
        weights = [fit.coef_[0].clip(0) / fit.coef_[0].clip(0).sum() for fit in fits]
        fractions.append(min(weights, key=lambda found: np.square(basis @ found - target).sum()))
    return fractions


def network_search(data: Data):
    from causallearn.search.ScoreBased.GES import ges

    return ges(data.wired.astype(np.float64))["G"].graph != 0


PEERS = {
    "kmeans": [Peer("scikit-learn", kmeans), Peer("R kmeans")],
    "hierarchical": [Peer("SciPy", ward), Peer("R hclust")],
    "spectral": [Peer("scikit-learn", spectral)],
    "som_kmeans": [Peer("MiniSom", som), Peer("R kohonen")],
    "monti": [Peer("R ConsensusClusterPlus")],
    "nmf": [Peer("scikit-learn", nmf, lambda _: 1 / 30), Peer("R NMF", None, lambda _: 1 / 30)],
    "louvain": [Peer("NetworkX", louvain)],
    "nearest_centroid": [Peer("scikit-learn", nearest_centroid)],
    "tmm": [Peer("R edgeR")],
    "combat": [Peer("R sva")],
    "silhouette": [Peer("scikit-learn", silhouette)],
    "moderated_t": [Peer("R limma")],
    "voom": [Peer("R limma")],
    "exact_test": [Peer("R edgeR")],
    "gsea": [Peer("gseapy", gsea)],
    "ssgsea": [Peer("gseapy", ssgsea), Peer("R GSVA")],
    "kaplan_meier": [Peer("lifelines", kaplan_meier), Peer("R survfit")],
    "logrank": [Peer("lifelines", logrank), Peer("R survdiff")],
    "concordance": [Peer("lifelines", concordance), Peer("R concordance")],
    "cox_model": [Peer("lifelines", cox_model), Peer("R coxph")],
    "cox_screen": [
        Peer("lifelines", cox_screen, lambda _: _SCREENED_GENES / 2000),
        Peer("R coxph.fit", None, lambda _: 200 / 2000),
    ],
    "pair_screen": [
        Peer("R coxph.fit", None, lambda _: (PAIRED_GENES - 1) / comb(PAIRED_GENES, 2))
    ],
    "lasso": [Peer("R glmnet")],
    "deconvolution": [Peer("scikit-learn", deconvolution, lambda patients: _MIXTURES / patients)],
    "network_search": [Peer("causal-learn", network_search)],
}
HIGHER_TARGETS = {"pair_screen": 10, "network_search": 20}

# CPU seconds on one thread of an AMD EPYC, under R 4.2.2, for inputs of the same kind and shape.
# Those over 100 were extrapolated from part of the work; of a range, this is the lower end.
# SciPy's Ward tree of the lung matrix took YARDSTICK seconds there; timed again, it scales them.
YARDSTICK = 2.7
RECORDED = {
    "lung": {
        "kmeans": ("kmeans", 33),
        "hierarchical": ("hclust", 62),
        "snf": ("SNFtool", 1.7),
        "nemo": ("NEMO", 3.9),
        "pinsplus": ("PINSPlus", 13.5),
        "mocluster": ("mogsa", 100),
        "lracluster": ("LRAcluster", 155),
        "monti": ("ConsensusClusterPlus", 3900),
        "cimlr": ("CIMLR", 160),
        "intnmf": ("IntNMF", 300),
        "iclusterplus": ("iClusterPlus", 1300),
        "iclusterbayes": ("iClusterBayes", 11_600),
        "tmm": ("edgeR", 14),
        "combat": ("sva", 15),
        "pvca": ("pvca", 24),
        "moderated_t": ("limma", 1.1),
        "voom": ("limma", 7.7),
        "exact_test": ("edgeR", 175),
        "gsea": ("GSEA", 1270),
        "ssgsea": ("GSVA", 29),
        "cox_screen": ("coxph.fit", 3.1),
        "in_group_proportion": ("clusterRepro, with no permutation", 33),
    },
    "stand_in": {
        "coca": ("coca", 0.8),
        "nemo": ("NEMO", 1.4),
        "snf": ("SNFtool", 4.1),
        "pinsplus": ("PINSPlus", 4.5),
        "lracluster": ("LRAcluster", 8.6),
        "mocluster": ("mogsa", 27),
        "cimlr": ("CIMLR", 120),
        "monti": ("ConsensusClusterPlus", 215),
        "intnmf": ("IntNMF", 640),
        "iclusterbayes": ("iClusterBayes", 1040),
    },
}
