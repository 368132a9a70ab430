"""Cell-type fractions by ν-SVR against a signature matrix (Newman et al. 2015)."""

from dataclasses import dataclass

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.signatures.nu_svr import nu_svr
from subtype_assets.methods.significance import permutation_p

NUS = (0.25, 0.5, 0.75)


@dataclass(frozen=True, eq=False)
class Deconvolution:
    """Patients by cell types, summing to 1, and how well they rebuild each patient's profile.

    All is missing for a patient with missing or constant values, or with no positive weight.
    """

    fractions: Floats
    rmse: Floats
    correlation: Floats
    p_value: Floats


def deconvolve(
    mixtures: Floats, signature: Floats, seed: int, permutations: int = 100
) -> Deconvolution:
    """Estimate the fractions of cell types in each patient's profile, by ν-SVR.

    Parameters
    ----------
    mixtures
        Patients by genes, on a linear scale.
    signature
        Cell types by the same genes, on a linear scale.
    seed
        Fixes the random draws.
    permutations
        The p-value sets the fit's correlation against that of so many profiles, drawn at random
        from all values.

    Returns
    -------
    Deconvolution
        The `fractions`, patients by cell types; and each patient's `rmse`, `correlation` and
        `p_value`.

    Examples
    --------
    >>> cell_types = np.random.default_rng(0).exponential(100, size=(2, 200))
    >>> deconvolve(np.array([[0.7, 0.3]]) @ cell_types, cell_types, seed=1).fractions.round(1)
    array([[0.7, 0.3]])
    """
    if signature.shape[1] <= len(signature) or not 0 < signature.std() < np.inf:
        raise InputError(
            f"The signature needs varying, complete values for more genes than its "
            f"{len(signature)} cell types, and shares {signature.shape[1]} genes with the data. "
            "Check that both name genes the same way."
        )
    basis = (signature.T.astype(np.float64) - signature.mean()) / signature.std()
    fits = _fit(mixtures, basis)
    correlation, p_value = fits[:, -1], np.full(len(fits), np.nan)
    if permutations and (fitted := np.isfinite(correlation)).any():
        rng = generator(seed, "deconvolution")
        null = _fit(rng.choice(mixtures[fitted].ravel(), (permutations, len(basis))), basis)[:, -1]
        p_value[fitted] = [permutation_p(value, null) for value in correlation[fitted]]
    return Deconvolution(fits[:, :-2], fits[:, -2], correlation, p_value)


def _fit(mixtures: Floats, basis: Floats) -> Floats:
    """Per patient: the fractions, their error and their correlation."""
    fits = np.full((len(mixtures), basis.shape[1] + 2), np.nan)
    usable = np.isfinite(mixtures).all(axis=1) & (np.ptp(mixtures, axis=1) > 0)
    if usable.any():
        tasks = blocks(int(usable.sum()), len(basis), 10_000)
        fits[usable] = np.vstack(fan_out(_fit_block, tasks, mixtures[usable], basis))
    return fits


def _fit_block(rows: slice, mixtures: Floats, basis: Floats) -> Floats:
    targets = mixtures[rows].astype(np.float64)
    targets -= targets.mean(axis=1, keepdims=True)
    targets /= targets.std(axis=1, ddof=1, keepdims=True)
    weights = np.array([nu_svr(basis, targets, nu) for nu in NUS])
    weights[weights < 1e-8] = 0
    totals = weights.sum(axis=2, keepdims=True)
    fractions = weights / np.where(totals > 0, totals, np.nan)
    errors = np.sqrt(((fractions @ basis.T - targets) ** 2).mean(axis=2))
    best = np.nan_to_num(errors, nan=np.inf).argmin(axis=0), np.arange(len(targets))
    rebuilt = fractions[best] @ basis.T
    correlation = (rebuilt * targets).mean(axis=1) / (rebuilt.std(axis=1) * targets.std(axis=1))
    return np.column_stack([fractions[best], errors[best], correlation])
