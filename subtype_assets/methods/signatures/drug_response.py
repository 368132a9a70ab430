"""Drug response predicted by ridge regression on cell lines, with each drug's accuracy."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.prepare.combat import ComBat
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.space import deal_folds

MIN_SAMPLES = 10
MIN_LINES_PER_DRUG = 25
FOLDS = 5
PENALTIES = np.geomspace(1e-2, 1e2, 17)  # in units of a line's mean squared length


@dataclass(frozen=True, eq=False)
class DrugResponse:
    """Patients by drugs, on the response's scale; and per drug its lines and Spearman correlation.

    The correlation is cross-validated in cell lines and says nothing of accuracy in patients.
    A drug with fewer than 25 lines, or one response, has missing values.
    """

    predicted: Floats
    spearman: Floats
    lines: Ints


def predict_drug_response(
    patients: Floats, lines: Floats, response: Floats, seed: int
) -> DrugResponse:
    """Learn from lines by genes and lines by drugs (missing where not screened).

    Both expression matrices are on a log scale, with the same genes in the same order. They are
    merged by ComBat, so a prediction depends on the other patients.
    """
    merged = _merge(lines, patients)
    kernel = merged @ merged[: len(lines)].T / merged.shape[1]
    is_screened = np.isfinite(response)
    patterns, shared = np.unique(is_screened, axis=1, return_inverse=True)
    groups = [np.flatnonzero(shared.ravel() == at) for at in range(patterns.shape[1])]
    fits = np.full((len(patients) + 1, response.shape[1]), np.nan)
    for drugs, fit in zip(groups, fan_out(_fit_drugs, groups, kernel, response, seed), strict=True):
        fits[:, drugs] = fit
    return DrugResponse(fits[:-1], fits[-1], is_screened.sum(axis=0))


def _merge(lines: Floats, patients: Floats) -> Floats:
    """Lines then patients, on the 80% most variable genes, standardised by the lines."""
    if min(len(lines), len(patients)) < MIN_SAMPLES:
        raise InputError(f"Drug response needs {MIN_SAMPLES} cell lines and as many patients.")
    merged: Floats = np.vstack([lines, patients], dtype=np.float64)
    varies = (np.ptp(lines, axis=0) > 0) & (np.ptp(patients, axis=0) > 0)
    merged = merged[:, varies & np.isfinite(merged).all(axis=0)]
    if merged.shape[1] < 2:
        raise InputError("Cell lines and patients share too few genes. Name genes the same way.")
    batch = np.repeat(["lines", "patients"], [len(lines), len(patients)])
    merged = ComBat.fit(merged, batch).transform(merged, batch)
    merged = merged[:, np.argsort(merged.var(axis=0), kind="stable")[merged.shape[1] // 5 :]]
    return (merged - merged[: len(lines)].mean(axis=0)) / merged[: len(lines)].std(axis=0)


def _fit_drugs(drugs: Ints, kernel: Floats, response: Floats, seed: int) -> Floats:
    """The patients' predictions, then the correlation, for drugs screened on the same lines."""
    rows = np.flatnonzero(np.isfinite(response[:, drugs[0]]))
    values, patients = response[:, drugs], np.arange(len(response), len(kernel))
    if len(rows) < MIN_LINES_PER_DRUG:
        return np.full((len(patients) + 1, len(drugs)), np.nan)
    folds = deal_folds(np.zeros_like(rows), FOLDS, generator(seed, "drug folds"))
    correlations = []
    for fold in range(FOLDS):
        test = rows[folds == fold]
        guess = _ridge(kernel, values, rows[folds != fold], test)
        correlations.append(_spearman(guess, values[test]))
    fits = np.vstack([_ridge(kernel, values, rows, patients), np.mean(correlations, axis=0)])
    return np.where(np.ptp(values[rows], axis=0) > 0, fits, np.nan)


def _ridge(kernel: Floats, values: Floats, train: Ints, test: Ints) -> Floats:
    """Each drug takes the penalty with the least leave-one-out error in the training lines."""
    own = kernel[np.ix_(train, train)]
    means, level = own.mean(axis=0), values[train].mean(axis=0)
    spectrum, vectors = np.linalg.eigh(own - means - means[:, None] + means.mean())
    shrinkage = 1 / (spectrum + PENALTIES[:, None])
    duals = vectors @ (shrinkage[:, :, None] * (vectors.T @ (values[train] - level)))
    diagonal = shrinkage @ (vectors**2).T - 1 / (len(train) * PENALTIES[:, None])
    best = ((duals / diagonal[:, :, None]) ** 2).sum(axis=1).argmin(axis=0)
    chosen = duals[best, :, np.arange(len(best))].T
    return (kernel[np.ix_(test, train)] - means) @ chosen + level


def _spearman(first: Floats, second: Floats) -> Floats:
    """Column by column; 0 where either is constant."""
    a, b = (pd.DataFrame(side).rank().to_numpy() - (len(side) + 1) / 2 for side in (first, second))
    return (a * b).sum(axis=0) / np.maximum(np.sqrt((a**2).sum(axis=0) * (b**2).sum(axis=0)), 1e-9)
