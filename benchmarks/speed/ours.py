"""Our methods, each from raw arrays to its answer, so that shared preparation is counted."""

from functools import partial

import numpy as np

from benchmarks.speed.inputs import Data
from subtype_assets.methods.registry import ENSEMBLES, LEARNERS, make

PAIRED_GENES = 200
LASSO_GENES = 50
LASSO_PENALTIES = np.geomspace(0.2, 0.01, 30)

_ONE_MATRIX = ("kmeans", "hierarchical", "spectral", "som_", "monti", "nmf", "louvain")
_MOVICS_SETTINGS = {"pinsplus": {"joined": True}, "snf": {"neighbours": 30, "squared": True}}


def _views(data: Data, are_apart: bool = False):
    from subtype_assets.methods.views import View, Views

    parts = np.split(data.values, np.cumsum(data.widths)[:-1], 1) if are_apart else [data.values]
    return Views(
        [
            View(str(place), np.ascontiguousarray(part), None, np.isin(part[0], (0, 1)).all())
            for place, part in enumerate(parts)
        ]
    )


def _outcome(data: Data):
    from subtype_assets.methods.survival.outcome import Outcome

    return Outcome(data.time, data.event, np.zeros(len(data.time), np.int64))


def _sets(data: Data):
    from subtype_assets.methods.profiles.gene_sets import GeneSets

    return GeneSets.among(named_sets(data), gene_names(data))


def gene_names(data: Data) -> np.ndarray:
    return np.array([f"G{gene}" for gene in range(data.values.shape[1])])


def named_sets(data: Data) -> dict[str, list[str]]:
    genes = gene_names(data)
    return {f"S{place:02}": genes[row > 0].tolist() for place, row in enumerate(data.sets)}


def learner(name: str, data: Data):
    views = _views(data, not name.startswith(_ONE_MATRIX))
    return make(name, _MOVICS_SETTINGS.get(name, {})).partition(views, [data.k], 1).labels[data.k]


def ensemble(name: str, data: Data):
    """Of twelve partitions, in each of which a fifth of the patients fall anywhere."""
    from subtype_assets.methods.ensembles.base import Voter

    random, shape = np.random.default_rng(1), (12, len(data.classes))
    noisy = np.where(random.random(shape) < 0.2, random.integers(data.k, size=shape), data.classes)
    voters = [Voter(str(place), labels) for place, labels in enumerate(noisy)]
    return make(name, {}).combine(voters, data.k, _views(data, True), None, 1).labels


def tmm(data: Data):
    from subtype_assets.methods.prepare.tmm import tmm_factors

    return tmm_factors(data.counts)


def combat(data: Data):
    from subtype_assets.methods.prepare.combat import ComBat

    batch = data.batch.astype(str)
    return ComBat.fit(data.values, batch).transform(data.values, batch)[0]


def pvca(data: Data):
    from subtype_assets.methods.prepare.pvca import pvca

    factors = {"batch": data.batch, "class": data.classes, "site": data.site}
    return list(pvca(_views(data)[0], factors).shares.values())


def silhouette(data: Data):
    from subtype_assets.methods.selection.indices import silhouettes

    return silhouettes(data.values, {data.k: data.classes}, 1)[data.k]


def verdict(data: Data):
    from subtype_assets.methods.procedure import common_space
    from subtype_assets.methods.selection.verdict import judge

    rows, space = common_space(_views(data), 1)
    return judge(space.scores, data.classes[rows], None, 1, values=space.values).p_value


def moderated_t(data: Data):
    from subtype_assets.methods.profiles.moderated import moderated_t

    return moderated_t(data.values, data.pair, pairwise=True)["statistic"]


def voom(data: Data):
    from subtype_assets.methods.profiles.voom import voom

    return voom(data.counts, data.pair, pairwise=True)["statistic"]


def exact_test(data: Data):
    from subtype_assets.methods.profiles.exact_test import exact_test

    return exact_test(data.counts, data.pair, pairwise=True)["p_value"]


def gsea(data: Data):
    from subtype_assets.methods.profiles.gsea import gsea

    return gsea(data.values, data.pair, _sets(data)).query("group == 0")["es"]


def ssgsea(data: Data):
    from subtype_assets.methods.profiles.set_scores import ssgsea

    return ssgsea(data.values, _sets(data))[0]


def kaplan_meier(data: Data):
    from subtype_assets.methods.survival.kaplan_meier import Curve

    curve = Curve.of(_outcome(data))
    curve.limits()
    return curve.survival


def logrank(data: Data):
    from subtype_assets.methods.survival.logrank import logrank

    return logrank(_outcome(data), data.classes).statistic


def concordance(data: Data):
    from subtype_assets.methods.survival.concordance import harrell_c

    return harrell_c(_outcome(data), data.values[:, 0]).estimate


def time_auc(data: Data):
    from subtype_assets.methods.survival.roc import time_dependent_auc

    return time_dependent_auc(_outcome(data), data.values[:, 0], [365, 1095])["auc"]


def cox_model(data: Data):
    """Five covariates, with Wald tests and tests of proportional hazards, as the peers give."""
    import pandas as pd

    from subtype_assets.methods.survival.cox import fit_cox
    from subtype_assets.methods.survival.newton import fit_newton

    table = pd.DataFrame(data.values[:, :5], columns=list("abcde"), dtype=float)
    model = fit_cox(_outcome(data), table, fitter=fit_newton)
    assert len(model.proportional_hazards)
    return model.hazard_ratios["log_hr"]


def cox_screen(data: Data):
    from subtype_assets.methods.survival.screen import univariate_cox

    return univariate_cox(data.values, _outcome(data))["log_hr"]


def pair_screen(data: Data):
    """Every pair of 200 centred genes, so that none is set aside as lopsided."""
    from subtype_assets.methods.signatures.pairs import screen_pairs

    genes = data.values[:, :PAIRED_GENES].astype(np.float64)
    pairs = screen_pairs(genes - genes.mean(axis=0), _outcome(data), min_prevalence=0.01)
    return pairs.loc[pairs["first"] == 0, "log_hr"]


def lasso(data: Data):
    from subtype_assets.methods.signatures.lasso import lasso_path

    genes = data.values[:, :LASSO_GENES].astype(np.float64)
    return lasso_path(genes, _outcome(data), LASSO_PENALTIES, LASSO_GENES)[-1]


def deconvolution(data: Data):
    from subtype_assets.methods.signatures.deconvolution import deconvolve

    return deconvolve(data.mixtures, data.signature, 1, permutations=0).fractions


def drug_response(data: Data):
    """Ten drugs, learned from at most 500 of the rows as cell lines."""
    from subtype_assets.methods.signatures.drug_response import predict_drug_response

    lines = data.values[:500]
    return predict_drug_response(data.values[:, 10:], lines[:, 10:], lines[:, :10], 1).spearman


def nearest_centroid(data: Data):
    from subtype_assets.methods.transfer.rules import EuclideanCentroid

    rule, _ = EuclideanCentroid.fit(data.values, data.classes)  # It reads every column.
    return rule.similarities(data.values).argmax(axis=1)


def in_group_proportion(data: Data):
    from subtype_assets.methods.transfer.in_group import check_recurrence

    return check_recurrence(data.values, data.classes, data.values, data.classes, 1).proportion


def questionnaire(data: Data):
    from subtype_assets.methods.prepare.questionnaire import score

    return score(1 + data.counts[:, :30] % 4, [f"q{item}" for item in range(1, 31)]).summary


def network_search(data: Data):
    from subtype_assets.methods.prepare.network.search import search_network

    found = search_network(np.corrcoef(data.wired.T), len(data.wired), 1.0)
    genes = range(data.wired.shape[1])
    return [[other in found.adjacent(gene) for other in genes] for gene in genes]


CLUSTERINGS = {name: partial(learner, name) for name in LEARNERS if name != "sklearn"}
CLUSTERINGS |= {name: partial(ensemble, name) for name in ENSEMBLES}
CLUSTERINGS["nearest_centroid"] = nearest_centroid
METHODS = CLUSTERINGS | {
    method.__name__: method
    for method in (
        *(tmm, combat, pvca, silhouette, verdict, moderated_t, voom, exact_test, gsea, ssgsea),
        *(kaplan_meier, logrank, concordance, time_auc, cox_model, cox_screen, pair_screen, lasso),
        *(deconvolution, drug_response, in_group_proportion, questionnaire, network_search),
    )
}
