"""Small simulated lakes, and ways to build them."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

from subtype_assets import Lake
from subtype_assets.ingest.demo.consensus import cohort_files
from subtype_assets.methods.simulate.tumours import Disease
from subtype_assets.report.results import Results
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store import history
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.run import Run

DISEASE = Disease(n_genes=300)
QUICK_STUDY = {"learners": ["kmeans", "hierarchical"], "seeds": 1, "k": 4}
EXAMPLES = Path(__file__).parents[1] / "examples"


def write(lake, path, content):
    """Write text, a data frame or YAML settings at a path within the lake."""
    target = lake.layout.root / path
    target.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(sep="\t", index=False)
    target.write_text(
        content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False)
    )
    return target


def edit(lake, path, **settings):
    """Change some keys of a YAML file. None removes one."""
    merged = yaml.safe_load((lake.layout.root / path).read_text()) | settings
    write(lake, path, {key: value for key, value in merged.items() if value is not None})


def add_cohort(lake, name, patients=80, batch_effect=0.0):
    """A simulated cohort, with its files under data/demo/NAME.*; gives its clinical table."""
    tumours = DISEASE.batch(name, patients, batch_effect)
    write(lake, "data/demo/genes.tsv", DISEASE.genes)
    for path, text in cohort_files(name, tumours).items():
        write(lake, path, text)
    return tumours.clinical


def small_lake(root, **study):
    """The cohort "north" and the study "small" of it, not yet built."""
    lake = Lake(root)
    add_cohort(lake, "north")
    write(lake, "studies/small.yaml", {"discovery": ["north"], **QUICK_STUDY, **study})
    return lake


def build(lake, *names, draws=True):
    """What `lake.run` does, less Dagster's bookkeeping. Gives the keys of what was built anew."""
    with lake.layout.lock():
        graph = build_graph(lake.layout, Ledger(lake.layout), names, checks_methods=True)
        assert not graph.problems, graph.problems
        run = Run(lake.layout, graph)
        planned = [e.asset for e in run.planner.plan() if draws or not graph.nodes[e.asset].draws]
        return [key for key in planned if not run.build(key).is_reused]


def results_of(lake, study):
    """What the sections of a report read."""
    manifest = history.current(Ledger(lake.layout), f"studies/{study}")
    return Results.committed(manifest, Objects(lake.layout)).shown()


def subtype(lake, *arguments, timeout=300, **environment):
    """The real command, in a process of its own."""
    command = [Path(sys.executable).with_name("subtype"), *arguments]
    env = {**os.environ, "SUBTYPE_LAKE": str(lake.layout.root), **environment}
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=timeout)


class Made:
    """One artefact; calling it with a table's declaration gives that table."""

    def __init__(self, artefact, objects):
        self.artefact, self.summary, self._objects = artefact, artefact.summary, objects

    def __call__(self, table):
        stored = self.artefact.tables[table.name]
        is_matrix = stored.columns[-1][0] == "values"
        return (self._objects.matrix if is_matrix else self._objects.frame)(stored.hash)


def build_one(lake, key):
    """Build one asset and what it needs, and commit no study."""
    with lake.layout.lock():
        graph = build_graph(lake.layout, Ledger(lake.layout), checks_methods=True)
        assert not graph.problems, graph.problems
        run, needed = Run(lake.layout, graph), graph.upstream(key)
        built = [run.build(name) for name in graph.nodes if name in needed]
        return Made(built[-1].artefact, run.objects)
