"""The figures of docs/studies/network.md: `python -m benchmarks.network TABLE...`."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.validity.suite import markdown
from subtype_assets import Lake
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners.louvain import Louvain
from subtype_assets.methods.prepare.network.perturbation import Perturbation
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.verdict import judge
from subtype_assets.methods.simulate.network import Wiring, simulate_blood
from subtype_assets.methods.views import Views

EXAMPLE = Path(__file__).parents[1] / "examples" / "network"
KNOWN_CLASSES = {
    "mirna": ["diagnosis", "published_cluster"],
    "breast": ["er_status", "pam50"],
    "lung": ["histology"],
}


def edge_recovery(references, seed, genes=1000):
    """Precision and recall of the edges, whatever their direction."""
    random = generator(seed, "edges")
    wiring = Wiring.random(genes, random)
    found = set(map(frozenset, Perturbation.fit(wiring.sample(references, random)).edges.tolist()))
    true = {frozenset((p, gene)) for gene, parents in enumerate(wiring.parents) for p in parents}
    return len(found & true) / len(found), len(found & true) / len(true)


def edges_table(_):
    rows = []
    for references in (32, 64, 128, 256):
        means = np.mean([edge_recovery(references, seed) for seed in range(3)], axis=0)
        rows.append([references, *(f"{mean:.2f}" for mean in means)])
    return markdown(["References", "Precision", "Recall"], rows)


def verdicts(seed, rewired_share):
    """Whether subtypes are called on cube roots, on standardised squares and on plain squares."""
    cohort = simulate_blood(seed, rewired_share=rewired_share).discovery
    network = Perturbation.fit(cohort.values[cohort.is_reference], feature="squared")
    squares = network.transform(cohort.values[~cohort.is_reference])
    for features in (np.cbrt(squares), squares / squares.std(axis=0), squares):
        views = Views.of({"network": features})
        labels = Louvain(components=6).partition(views, [4], seed).labels[4]
        yield judge(views.scores, labels, None, seed, values=features).verdict == "subtypes"


def verdicts_table(_, runs=10):
    rows = []
    for share in (0, 0.06):
        called = np.sum([list(verdicts(seed, share)) for seed in range(runs)], axis=0)
        rows.append([f"{share:.0%}", *(f"{count} of {runs}" for count in called)])
    return markdown(
        ["Genes rewired in each subtype", "Cube root", "Standardised square", "Square"], rows
    )


def agreement(lake, study, known):
    """The verdict, the chosen k, and the adjusted Rand index there and at the classes' number."""
    verdict = lake.sql(f"select verdict from structure where study = '{study}'")["verdict"][0]
    rows = lake.sql(
        f"select k, is_chosen, cluster, {known} as known from candidate_labels "
        f"join clinical using (cohort, patient) where study = '{study}' and {known} is not null"
    )
    chosen, matched = rows[rows["is_chosen"]], rows[rows["k"] == rows["known"].nunique()]
    indices = [
        adjusted_rand(at["cluster"].to_numpy(int), pd.factorize(at["known"])[0])
        for at in (chosen, matched)
    ]
    return verdict, int(chosen["k"].iloc[0]), *indices


def agreement_table(lake):
    lake.run()
    rows = []
    for cohort, classes in KNOWN_CLASSES.items():
        for known in classes:
            for features in ("network", "expression"):
                verdict, k, *indices = agreement(lake, f"{cohort}_{features}", known)
                study = [f"`{cohort}_{features}`", f"`{verdict}`", k]
                rows.append([known, *study, *(f"{index:.2f}" for index in indices)])
    header = ["Known classes", "Study", "Verdict", "k", "ARI", "ARI at the classes' number"]
    return markdown(header, rows)


TABLES = {"edges": edges_table, "verdicts": verdicts_table, "agreement": agreement_table}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.network")
    parser.add_argument("tables", nargs="+", choices=TABLES)
    parser.add_argument("--lake", default=EXAMPLE, help="a copy of examples/network")
    arguments = parser.parse_args()
    for name in arguments.tables:
        print(TABLES[name](Lake(arguments.lake)), end="\n\n", flush=True)
