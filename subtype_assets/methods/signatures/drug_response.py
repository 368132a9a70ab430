"""Drug response predicted by ridge regression on cell lines, with each drug's accuracy."""

from dataclasses import dataclass

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.prepare.combat import ComBat
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.signatures.correlation import spearman
from subtype_assets.methods.space import deal_folds

MIN_SAMPLES = 10
MIN_LINES_PER_DRUG = 25
FOLDS = 5
PENALTIES = np.geomspace(1e-2, 1e2, 9)  # in units of a line's mean squared length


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
    """Predict patients' response to drugs, by ridge regressions learned in cell lines.

    The two expression matrices are merged by ComBat, so a prediction depends on the other patients.

    Parameters
    ----------
    patients, lines
        Log expression of each by the same genes, in the same order.
    response
        Lines by drugs, such as log IC50; missing where not screened.
    seed
        Fixes the random draws.

    Returns
    -------
    DrugResponse
        `predicted` is patients by drugs. `spearman` is each drug's cross-validated correlation in
        cell lines, which says nothing of accuracy in patients.

    Examples
    --------
    >>> patients, lines = values[::2], values[1::2]
    >>> response = lines[:, :10].mean(axis=1, keepdims=True)
    >>> predict_drug_response(patients, lines, response, seed=1).predicted.shape
    (30, 1)
    """
    merged = _merge(lines, patients)
    kernel = merged @ merged[: len(lines)].T / merged.shape[1]
    screened = np.isfinite(response).sum(axis=0)
    is_usable = (screened >= MIN_LINES_PER_DRUG) & (
        np.fmax.reduce(response) > np.fmin.reduce(response)
    )
    values = response[:, is_usable].astype(np.float64)
    folds = deal_folds(np.zeros(len(lines), int), FOLDS, generator(seed, "drug folds"))
    tests = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
    *guesses, for_patients = fan_out(
        _predict, [*tests, np.arange(len(lines), len(kernel))], kernel, values
    )
    # Folds have different models, so lines are ranked within a fold only.
    within = [spearman(guess, values[test]) for guess, test in zip(guesses, tests, strict=True)]
    weights = [np.maximum(np.isfinite(values[test]).sum(axis=0) - 1, 0) for test in tests]
    fits = np.full((len(patients) + 1, response.shape[1]), np.nan)
    fits[:-1, is_usable] = for_patients
    fits[-1, is_usable] = (np.nan_to_num(within) * weights).sum(axis=0) / np.sum(weights, axis=0)
    return DrugResponse(fits[:-1], fits[-1], screened)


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


def _predict(test: Ints, kernel: Floats, response: Floats) -> Floats:
    """The test rows by drugs, learned from every other line that was screened for the drug.

    scikit-learn's `RidgeCV` takes no missing response, so it would decompose anew for each drug.
    """
    train = np.setdiff1d(np.arange(len(response)), test)
    own, values = kernel[np.ix_(train, train)], response[train]
    is_screened = np.isfinite(values)
    filled = np.where(is_screened, values, 0)
    inverses = _inverses(own)
    pulls, duals = inverses @ filled, np.zeros(values.shape)
    patterns, shared = np.unique(is_screened, axis=1, return_inverse=True)
    for at, kept in enumerate(patterns.T):
        drugs = np.flatnonzero(shared.ravel() == at)
        if kept.mean() > 0.5:
            candidates, diagonal = _without(inverses, pulls[:, :, drugs], ~kept)
        else:
            few = _inverses(own[np.ix_(kept, kept)])
            candidates, diagonal = few @ values[np.ix_(kept, drugs)], few.diagonal(0, 1, 2)
        # Each drug takes the penalty with the least leave-one-out error.
        best = ((candidates / diagonal[:, :, None]) ** 2).sum(axis=1).argmin(axis=0)
        duals[np.ix_(kept, drugs)] = candidates[best, :, np.arange(len(drugs))].T
    level = ((filled - own @ duals) * is_screened).sum(axis=0) / is_screened.sum(axis=0)
    return kernel[np.ix_(test, train)] @ duals + level


def _inverses(kernel: Floats) -> Floats:
    """For each penalty, the matrix that takes responses to dual weights, with a free intercept."""
    means = kernel.mean(axis=0)
    spectrum, vectors = np.linalg.eigh(kernel - means - means[:, None] + means.mean())
    vectors -= vectors.mean(axis=0)
    return (vectors / (spectrum + PENALTIES[:, None, None])) @ vectors.T


def _without(inverses: Floats, pulls: Floats, gone: Bools) -> tuple[Floats, Floats]:
    """The dual weights and the inverses' diagonals once some lines are left out.

    A Schur complement costs far less than the new decomposition that each drug would need.
    """
    border = inverses[:, gone]
    solved = np.linalg.inv(border[:, :, gone]) @ border
    duals = pulls - solved.transpose(0, 2, 1) @ pulls[:, gone]
    diagonal = inverses.diagonal(0, 1, 2) - np.einsum("pgl,pgl->pl", border, solved)
    return duals[:, ~gone], diagonal[:, ~gone]
