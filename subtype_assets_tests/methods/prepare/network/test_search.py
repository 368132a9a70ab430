from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

from subtype_assets.methods.prepare.network.search import search_network
from subtype_assets.methods.simulate.network import Wiring


def sample(genes, subjects, seed):
    random = np.random.default_rng(seed)
    wiring = Wiring.random(genes, random)
    return wiring, wiring.sample(subjects, random)


def search(values, penalty):
    return search_network(np.corrcoef(values.T), len(values), penalty)


def score(values, parents, penalty):
    n, centred, total = len(values), values - values.mean(axis=0), 0
    for gene, given in enumerate(map(list, parents)):
        weights = np.linalg.lstsq(centred[:, given], centred[:, gene])[0]
        variance = np.mean((centred[:, gene] - centred[:, given] @ weights) ** 2)
        total -= n * np.log(variance) + penalty * len(given) * np.log(n)
    return total


def edges(parents):
    return [(int(source), target) for target, given in enumerate(parents) for source in given]


def colliders(dag):
    return {
        (a, b, gene)
        for gene in dag
        for a, b in combinations(sorted(dag.predecessors(gene)), 2)
        if not dag.has_edge(a, b) and not dag.has_edge(b, a)
    }


def equivalent_dags(arcs):
    wanted = colliders(nx.DiGraph(arcs))
    for steps in product((1, -1), repeat=len(arcs)):
        dag = nx.DiGraph([arc[::step] for arc, step in zip(arcs, steps, strict=True)])
        if colliders(dag) == wanted and nx.is_directed_acyclic_graph(dag):
            yield dag


@pytest.mark.parametrize(("genes", "penalty"), [(10, 1), (10, 8), (15, 2), (20, 8)])
def test_scores_as_well_as_causal_learn(genes, penalty):
    ges = pytest.importorskip("causallearn.search.ScoreBased.GES").ges
    to_dag = pytest.importorskip("causallearn.utils.PDAG2DAG").pdag2dag
    _, values = sample(genes, 200, seed=1)
    marks = to_dag(ges(values, lambda_value=penalty / 2)["G"]).graph
    theirs = score(values, [np.flatnonzero(row == 1) for row in marks], penalty)
    assert score(values, search(values, penalty).parents, penalty) >= theirs - 1e-6


@pytest.mark.parametrize("seed", range(12))
def test_the_class_is_labelled_rightly_and_is_a_local_optimum_by_enumeration(seed):
    random = np.random.default_rng(seed)
    weights = np.triu(random.normal(size=(6, 6)) * (random.random((6, 6)) < 0.6), 1)
    values = random.normal(size=(150, 6)) @ np.linalg.inv(np.eye(6) - weights)
    graph = search(values, 2)
    members = list(equivalent_dags(edges(graph.parents)))
    assert set(edges(graph.compelled)) == set.intersection(*(set(dag.edges) for dag in members))
    best = score(values, graph.parents, 2)
    for dag, arc in product(members[:6], product(range(6), repeat=2)):
        changed = nx.DiGraph(set(dag.edges) ^ {arc})
        if nx.is_directed_acyclic_graph(changed):
            parents = [changed.pred.get(gene, []) for gene in range(6)]
            assert score(values, parents, 2) <= best + 1e-5


def test_a_blanket_holds_the_childs_other_parent():
    a, b, noise, unrelated = np.random.default_rng(0).normal(size=(4, 500))
    graph = search(np.column_stack([a, b, a + b + noise / 2, unrelated]), 2)
    assert graph.compelled[2] == {0, 1}
    assert [graph.blanket(gene) for gene in range(4)] == [{1, 2}, {0, 2}, {0, 1}, set()]


def test_finds_the_edges_of_a_sparse_network_of_1000_genes():
    wiring, values = sample(1000, 128, seed=1)
    found, true = ({frozenset(e) for e in edges(g.parents)} for g in (search(values, 8), wiring))
    assert len(found & true) / len(found) > 0.95
    assert len(found & true) / len(true) > 0.95


@pytest.mark.parametrize("subjects", [10, 60])
def test_repeated_genes_and_few_subjects_end_in_an_acyclic_graph(subjects):
    _, values = sample(30, subjects, seed=2)
    values = np.column_stack([values, values[:, :5], values[:, :5], values[:, 0] + values[:, 1]])
    assert nx.is_directed_acyclic_graph(nx.DiGraph(edges(search(values, 1).parents)))
