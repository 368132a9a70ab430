"""The negative binomial exact test (Robinson and Smyth 2007, 2008): edgeR's classic route."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize_scalar
from scipy.special import betainc, betaln, gammaln

from subtype_assets.methods.arrays import Bools, Floats, Ints
from subtype_assets.methods.blocks import blocks
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.profiles.counts import Libraries
from subtype_assets.methods.profiles.groups import comparisons, stack
from subtype_assets.methods.profiles.log_gamma import log_gamma_sums
from subtype_assets.methods.profiles.pseudo_counts import fitted_rates, pseudo_counts

_BLOCK = 100_000
_COMMON_VALUES = 1_000_000
_COMMON_RANGE = 1e-4, 100
_DOUBLINGS = np.linspace(-6, 6, 11)
_PRIOR_FREEDOM = 10
_TREND_SPAN = 0.3
_LARGE_SUM = 900


def exact_test(counts: Floats, labels: Ints, pairwise: bool = False) -> pd.DataFrame:
    """edgeR's exact test of raw counts.

    Dispersions are estimated once, within all groups.

    Parameters
    ----------
    counts
        Raw counts, patients by genes.
    labels
        Each patient's group, from 0; -1 leaves the patient out.
    pairwise
        Compare every two groups, and not each with the rest.

    Returns
    -------
    DataFrame
        As from `moderated_t`, for the expressed genes, with a `dispersion` and no `statistic`.

    Examples
    --------
    >>> tests = exact_test(counts, labels)
    >>> tests.query("group == 1 and log2_fold_change > 1.5")["feature"].tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    libraries = Libraries.of(counts, labels)
    if not libraries.is_testable:
        return stack([]).assign(dispersion=np.nan)
    dispersions = gene_dispersions(libraries, common_dispersion(libraries))
    tables = []
    for comparison in comparisons(libraries.groups, pairwise):
        sides = comparison.inside[libraries.codes], comparison.outside[libraries.codes]
        changes, p_values = compare(libraries, dispersions, *sides)
        table = comparison.table(libraries.features, changes, np.nan * changes, p_values)
        tables.append(table.assign(dispersion=dispersions))
    return stack(tables)


def common_dispersion(libraries: Libraries) -> float:
    """One dispersion for all genes; in a large matrix, from genes evenly spread over abundance."""
    order = np.argsort(libraries.counts.sum(axis=1), kind="stable")
    wanted = max(500, _COMMON_VALUES // len(libraries.codes))
    step = max(1, len(order) // wanted)
    genes, dispersion = order[step // 2 :: step], 0.01
    for _ in range(2):
        parts = blocks(len(genes), len(libraries.codes), _BLOCK)
        pseudo = np.vstack([_equalise(genes[part], libraries, dispersion) for part in parts])
        likelihood = _likelihood(pseudo[None], libraries, _COMMON_RANGE[1])
        best = minimize_scalar(
            lambda log, likelihood=likelihood: -likelihood(np.exp(log))[0],
            bounds=np.log(_COMMON_RANGE),
            options={"xatol": 1e-5},
        )
        dispersion = float(np.exp(best.x))
    return dispersion


def gene_dispersions(libraries: Libraries, common: float) -> Floats:
    """Each gene's dispersion, shrunk towards that of genes of similar abundance."""
    parts = fan_out(_likelihood_curves, _gene_blocks(libraries), libraries, common)
    abundances, curves = (np.concatenate(part) for part in zip(*parts, strict=True))
    order = np.argsort(abundances, kind="stable")
    width, ranks = max(1, int(_TREND_SPAN * len(order))), np.arange(len(order))
    ends = ranks + width // 2 + 1
    starts, ends = np.maximum(ends - width, 0), np.minimum(ends, len(order))
    running = np.cumsum(np.pad(curves[order], ((1, 0), (0, 0))), axis=0)
    weight = _PRIOR_FREEDOM / (len(libraries.codes) - len(libraries.groups))
    curves[order] += weight * (running[ends] - running[starts]) / (ends - starts)[:, None]
    fine = np.linspace(_DOUBLINGS[0], _DOUBLINGS[-1], 4801)
    spline = CubicSpline(_DOUBLINGS, np.eye(len(_DOUBLINGS)))(fine).T
    peaks = [(curves[genes] @ spline).argmax(axis=1) for genes in blocks(len(order), len(fine))]
    return common * 2 ** fine[np.concatenate(peaks)]


def compare(
    libraries: Libraries, dispersions: Floats, first: Bools, second: Bools
) -> tuple[Floats, Floats]:
    """Log2 fold changes of the first patients over the second, and two-sided p-values."""
    tasks = _gene_blocks(libraries)
    parts = fan_out(_compare_genes, tasks, libraries, dispersions, first, second)
    changes, p_values = np.hstack(parts)
    return changes, p_values


def exact_p(first: float, second: float, sizes: tuple[int, int], dispersion: float) -> float:
    """Twice the observed tail, given the total of two groups' summed pseudo-counts."""
    sums, shapes = np.round([first, second]), np.array(sizes) / dispersion
    if sums.min() > _LARGE_SUM:
        total = first + second
        a, b = np.array(sizes) * total / (sum(sizes) + dispersion * total)
        tail = min(betainc(a, b, (first + 0.5) / total), betainc(b, a, (second + 0.5) / total))
        return min(1.0, 2 * float(tail))
    if sums[0] * sizes[1] == sums[1] * sizes[0]:
        return 1.0
    low = int(sums[0] * sizes[1] > sums[1] * sizes[0])
    total, x, a, b = sums.sum(), np.arange(sums[low] + 1), shapes[low], shapes[1 - low]
    logs = betaln(x + a, total - x + b) - betaln(a, b) - betaln(x + 1, total - x + 1)
    return min(1.0, 2 * float(np.exp(logs).sum() / (total + 1)))


def _gene_blocks(libraries: Libraries) -> list[slice]:
    return list(blocks(len(libraries.features), len(libraries.codes), _BLOCK))


def _compare_genes(
    genes: slice, libraries: Libraries, dispersions: Floats, first: Bools, second: Bools
) -> Floats:
    both = first | second
    counts, sizes = (
        libraries.counts[genes].compress(both, axis=1).astype(np.float64),
        libraries.sizes[both],
    )
    column, sides = dispersions[genes, None], (first[both], second[both])
    own, other = (
        _shrunk_rates(counts.compress(side, axis=1), sizes[side], 0.125 / sizes.mean(), column)
        for side in sides
    )
    pseudo = pseudo_counts(counts, sizes, np.exp(np.log(sizes).mean()), column)
    sums = np.maximum(pseudo @ np.transpose(sides), 0)
    patients = int(first.sum()), int(second.sum())
    p_values = [exact_p(a, b, patients, d) for (a, b), d in zip(sums, column[:, 0], strict=True)]
    return np.array([np.log2(own / other), p_values])


def _shrunk_rates(counts: Floats, sizes: Floats, prior_rate: float, dispersions: Floats) -> Floats:
    prior = prior_rate * sizes
    return fitted_rates(counts + prior, sizes + 2 * prior, dispersions)[:, 0]


def _likelihood_curves(genes: slice, libraries: Libraries, common: float) -> tuple[Floats, Floats]:
    sizes, dispersions = libraries.sizes, common * 2**_DOUBLINGS
    likelihood = _likelihood(
        _equalise(genes, libraries, common)[:, None], libraries, dispersions[-1]
    )
    abundances = _shrunk_rates(
        libraries.counts[genes], sizes, 2 / sizes.mean(), np.array([[common]])
    )
    return abundances, np.transpose([likelihood(dispersion) for dispersion in dispersions])


def _equalise(genes: slice | Ints, libraries: Libraries, dispersion: float) -> Floats:
    """Pseudo-counts at the geometric mean library size, matched within each group."""
    counts, sizes = libraries.counts[genes], libraries.sizes
    target, column = np.exp(np.log(sizes).mean()), np.array([[dispersion]])
    groups = [
        pseudo_counts(counts[:, members].astype(np.float64), sizes[members], target, column)
        for members in libraries.members
    ]
    return np.maximum(np.hstack(groups), 0)


def _likelihood(pseudo: Floats, libraries: Libraries, most: float) -> Callable[[float], Floats]:
    """From a dispersion, up to `most`, to the log-likelihood given each gene's sum in each group.

    `pseudo` is sets by genes by patients, and each set of genes gets one log-likelihood.
    """
    own = log_gamma_sums(pseudo.reshape(len(pseudo), -1), 1 / most)
    sums = np.stack([pseudo[..., members].sum(axis=2) for members in libraries.members], axis=2)
    sizes, values = np.bincount(libraries.codes), pseudo[0].size

    def at(dispersion: float) -> Floats:
        shape = 1 / dispersion
        given = gammaln(sizes * shape) - gammaln(sums + sizes * shape)
        return own(shape) - values * gammaln(shape) + given.sum(axis=(1, 2))

    return at
