"""Write a lake with one large simulated matrix, and a default study of it named `study`.

The planted subtypes are in data/planted.parquet, which the study does not read.
"""

import argparse
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.special import expit

from benchmarks.discovery.cohorts import behind_factors

SEED = 70913  # Draw another after tuning a method on these inputs.

_SHARES = (0.5, 0.3, 0.195, 0.005)
_BLOCK_VALUES = 20_000_000


def proteome(root, patients, features, seed=SEED):
    """Four subtypes behind five factors, the last of 0.5%, with the patients in random order."""
    random = np.random.default_rng(seed)
    sizes = np.diff(np.round(patients * np.cumsum([0, *_SHARES]))).astype(int)
    values, planted = behind_factors(random, sizes, features)
    order = random.permutation(patients)
    _write(root, "log2", planted[order], features, lambda rows: values[order[rows]])


def methylome(root, patients, features, seed=SEED):
    """Beta values. Each of four equal subtypes shifts 2% of the probes, behind five factors."""
    random = np.random.default_rng(seed)
    planted = random.permutation(patients) % 4
    shifts = random.normal(size=(4, features)) * (random.random((4, features)) < 0.02)
    means = (random.normal(0, 2, features) + shifts).astype(np.float32)
    loadings = random.normal(0, 0.175, (5, features)).astype(np.float32)

    def betas(rows):
        logits = means[planted[rows]]
        logits += random.standard_normal((len(logits), 5), np.float32) @ loadings
        return expit(logits + random.standard_normal(logits.shape, np.float32) / 2)

    _write(root, "beta", planted, features, betas)


def _write(root, scale, planted, features, block):
    """`block` gives the values of a slice of the patients."""
    for folder in ("data", "cohorts", "studies"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    rows = pd.DataFrame(index=[f"P{number:06}" for number in range(len(planted))])
    columns = pd.DataFrame(index=[f"F{number:06}" for number in range(features)])
    rows.assign(planted=planted).to_parquet(root / "data/planted.parquet")
    AnnData(obs=rows, var=columns).write_h5ad(root / "data/values.h5ad")
    with h5py.File(root / "data/values.h5ad", "a") as file:
        matrix = file.create_dataset("X", (len(planted), features), np.float32)
        matrix.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        step = max(1, _BLOCK_VALUES // features)
        for start in range(0, len(planted), step):
            matrix[start : start + step] = block(slice(start, start + step))
    view = f"{{path: ../data/values.h5ad, scale: {scale}}}"
    (root / "cohorts/large.yaml").write_text(f"# Simulated patients.\nviews:\n  assay: {view}\n")
    (root / "studies/study.yaml").write_text("discovery: large\n")


if __name__ == "__main__":
    kinds = {"proteome": proteome, "methylome": methylome}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.large", description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("lake", type=Path)
    parser.add_argument("patients", type=int)
    parser.add_argument("features", type=int)
    parser.add_argument("--seed", type=int, default=1, help="the benchmarks use another")
    options = parser.parse_args()
    kinds[options.kind](options.lake, options.patients, options.features, options.seed)
