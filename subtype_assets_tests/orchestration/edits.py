"""Deliveries of a simulated cohort, and what a lake's results are, for comparing."""

import shutil

import pandas as pd

from subtype_assets import Lake
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.lakes import DISEASE, add_cohort, write

POOL = 120


def deliver(lake, patients, name="north"):
    """The cohort's counts, for these of its patients only: a range, or a list of numbers."""
    counts = DISEASE.batch(name, POOL, 0.0).counts.iloc[:, list(patients)]
    write(lake, f"data/demo/{name}.counts.tsv", counts.reset_index())


def tiny_lake(root, **study):
    """The study "small" of 70 of the patients of "north", not yet built."""
    lake = Lake(root)
    add_cohort(lake, "north", POOL)
    deliver(lake, range(70))
    settings = {"learners": ["kmeans", "hierarchical"], "seeds": 1, "k": 4, **study}
    write(lake, "studies/small.yaml", {"discovery": ["north"], **settings})
    return lake


def change_clinical(lake, name="north", **columns):
    path = f"data/demo/{name}.clinical.tsv"
    write(lake, path, pd.read_csv(lake.layout.root / path, sep="\t").assign(**columns))


def follow_up(lake, name="north"):
    change_clinical(lake, name, pfi_days=lambda table: table["pfi_days"] + 30 * table.index)


def copy_of(lake, root, *left_out):
    shutil.copytree(lake.layout.root, root, ignore=shutil.ignore_patterns(*left_out))
    return Lake(root)


def contents(lake, prefix=""):
    """The content hash of every current asset, less the commits, which number and name things."""
    return {
        key: made.content
        for head in Ledger(lake.layout).heads()
        for key, made in head.own.items()
        if key not in (head.head, f"{head.scope}/report") and key.startswith(prefix)
    }
