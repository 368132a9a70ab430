"""Every method on the real multi-omics cohorts: `python -m benchmarks.multiomics [STUDY...]`.

It builds examples/multiomics, then runs each learner once and each ensemble on the preset's
learners, with default settings, at the k that the study chose. Needs SUBTYPE_DATA.
"""

import argparse
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from subtype_assets import InputError, Lake
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.arrays import NO_LABEL, Ints
from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.procedure import combine, partition, voters_at
from subtype_assets.methods.registry import ENSEMBLES, LEARNERS, make
from subtype_assets.methods.views import View, Views
from subtype_assets.report.results import Results
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import load_columns, load_follow_up, load_groups, load_prepared
from subtype_assets.steps.outcomes.concordance import by_survival
from subtype_assets.steps.subtypes.partitions import load_runs
from subtype_assets.steps.tables import CANDIDATES
from subtype_assets.store import history
from subtype_assets.store.graph import Node
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.step import Inputs

EXAMPLE = Path(__file__).parents[1] / "examples" / "multiomics"
SEED = 1

# The cohort of Brière et al. (2021) whose partitions cover each study's patients.
PUBLISHED = {
    "brca_769": "BRCA",
    "benchmark_coad": "COAD",
    "benchmark_gbm": "GBM",
    "benchmark_kirc": "KIRC",
    "benchmark_lusc": "LUSC",
}
PAPERS_K = {"BRCA": 5, "COAD": 4, "GBM": 3, "KIRC": 4, "LUSC": 5}


def committed(lake: Lake, study: str) -> Inputs:
    """A study's artefacts, as a step that reads them all would get them."""
    manifest = history.current(Ledger(lake.layout), f"studies/{study}")
    objects = Objects(lake.layout)
    artefacts = dict(Results.committed(manifest, objects).artefacts)
    artefacts[f"endpoints/{study}"] = manifest.artefacts[f"cohorts/{study}/endpoints"]
    return Inputs(Node(study, "", ""), artefacts, objects, {}, [])


def by_learner(name: str, k: int, views: Views) -> Ints:
    return partition(views, make(name, {}), [k], 1, SEED)[0].labels[k]


def by_ensemble(name: str, k: int, voters: list[Voter], views: Views) -> Ints:
    return combine(views, {k: voters}, make(name, {}), None, SEED)[k].labels


def timed(method: Callable[[Views], Ints], views: Views) -> tuple[Ints, float]:
    """Labels and CPU seconds, from views that have no geometry computed yet."""
    fresh = Views([View(view.name, view.values, view.present, view.is_binary) for view in views])
    started = time.process_time()
    return method(fresh), time.process_time() - started


def published(study: str, patients: pd.DataFrame) -> dict[str, Ints]:
    path = Path(os.environ["SUBTYPE_DATA"], "multiomics/published/clustomics_partitions.tsv.gz")
    table = pd.read_table(path)
    table = table[(table["cohort"] == PUBLISHED.get(study)) & (table["omics"] == "multiomics")]
    once = table.sort_values("sample").drop_duplicates(["method", "patient"])
    return {
        str(method): codes_of(rows.set_index("patient")["cluster"].reindex(patients["patient"]))[0]
        for method, rows in once.groupby("method")
    }


def score(lake: Lake, study: str) -> pd.DataFrame:
    """A row for each method. Where partitions are published, only their patients are scored."""
    inputs = committed(lake, study)
    patients, views = load_prepared(inputs)
    k, runs = inputs.artefacts["labels"].summary["k"], load_runs(inputs, patients)
    found = {
        ("ensemble", name): timed(partial(by_ensemble, name, k, voters_at(runs, k)), views)
        for name in ENSEMBLES
    }
    for name in sorted(LEARNERS.keys() - {"sklearn"}, key=lambda name: (name not in runs, name)):
        kind = "base learner" if name in runs else "learner"
        with suppress(InputError):  # a learner that refuses these data leaves its cell empty
            found[kind, name] = timed(partial(by_learner, name, k), views)
    found |= {("published", n): (at, np.nan) for n, at in published(study, patients).items()}
    is_scored = np.all([labels != NO_LABEL for labels, _ in found.values()], axis=0)
    known = load_columns(inputs, "compare_with", patients)
    classes = codes_of(known.iloc[:, 0])[0] if known.shape[1] else np.full(len(patients), NO_LABEL)
    follow_up = load_follow_up(inputs, patients, "os")
    rows = []
    for (kind, name), (labels, seconds) in found.items():
        scored = np.where(is_scored, labels, NO_LABEL)
        row = {"study": study, "k": k, "scored": is_scored.sum(), "kind": kind, "method": name}
        row |= {"ari": adjusted_rand(scored, classes), "seconds": seconds}
        rows.append(row | by_survival(follow_up, scored, SEED))
    return pd.DataFrame(rows)


def cell(row: pd.Series) -> str:
    parts = [f"**{row['ari']:.2f}**"] if pd.notna(row["ari"]) else []
    parts += [f"{row['exploratory_p']:.2g}" if pd.notna(row["exploratory_p"]) else "–"]
    return " / ".join(parts + ([f"{row['seconds']:.2f} s"] if pd.notna(row["seconds"]) else []))


def print_table(scores: pd.DataFrame) -> None:
    """Markdown, with ARI in bold / permutation log-rank p / CPU time in each cell."""
    headings = [f"{r.study} ({r.scored}, k = {r.k})" for r in scores.itertuples()]
    scores = scores.assign(heading=headings, cell=scores.apply(cell, axis=1))
    columns = list(dict.fromkeys(headings))
    print(f"| Method | Kind | {' | '.join(columns)} |\n{'|---' * (len(columns) + 2)}|")
    for (kind, method), rows in scores.groupby(["kind", "method"], sort=False):
        cells = rows.set_index("heading")["cell"].reindex(columns, fill_value="")
        print(f"| {method} | {kind} | {' | '.join(cells)} |")


def print_verdicts(scores: pd.DataFrame) -> None:
    for study, rows in scores.dropna(subset="ari").groupby("study", sort=False):
        median = rows.loc[rows["kind"] == "base learner", "ari"].median()
        print(f"\n{study}: the median base learner has ARI {median:.3f}.")
        for row in rows[rows["kind"] == "ensemble"].itertuples():
            verdict = "beats it" if row.ari > median else "does not beat it"
            print(f"  {row.method} {verdict} ({row.ari:.3f}).")


def print_studies(lake: Lake, studies: list[str]) -> None:
    """Each study's own result, and its ensemble at the k that the subtype-WESLR paper chose."""
    print("| Study | Patients | Verdict | Sizes | The paper's k | Permutation p at that k |")
    print("|---|---:|---|---|---:|---:|")
    for study in studies:
        inputs = committed(lake, study)
        groups = load_groups(inputs)
        k, p_value = PAPERS_K.get(PUBLISHED.get(study, "")), ""
        if k:
            candidates = inputs.frame("labels", CANDIDATES)
            labels = candidates.loc[candidates["k"] == k, "cluster"].to_numpy() - 1
            found = by_survival(load_follow_up(inputs, groups.patients, "os"), labels, SEED)
            p_value = f"{found['exploratory_p']:.2g}"
        verdict = inputs.artefacts["structure"].summary["verdict"]
        sizes = ", ".join(map(str, np.bincount(groups.labels)))
        print(f"| {study} | {len(groups.labels)} | {verdict} | {sizes} | {k or ''} | {p_value} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.multiomics")
    parser.add_argument("studies", nargs="*", help="default: all")
    parser.add_argument("--lake", type=Path, default=EXAMPLE, help="a copy of the example")
    arguments = parser.parse_args()
    lake = Lake(arguments.lake)
    cohorts = sorted(path.stem for path in lake.layout.cohorts.glob("*.yaml"))  # a study of each
    studies = [study.name for study in lake.run(*arguments.studies or cohorts).studies]
    score(lake, "kirc_124_pcs" if "kirc_124_pcs" in studies else studies[0])  # loads the kernels
    scores = pd.concat([score(lake, study) for study in studies], ignore_index=True)
    print_studies(lake, studies)
    print_table(scores)
    print_verdicts(scores)


if __name__ == "__main__":
    main()
