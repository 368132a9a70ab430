"""Enrichment scores under GSEA's two nulls: shuffled patients and shuffled genes."""

import numpy as np
from numba import njit

from subtype_assets.methods.arrays import Floats, Ints
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.profiles.gene_sets import GeneSets
from subtype_assets.methods.seeds import generator

DEVIATION_FLOOR = 0.2
ZERO_MEAN = 1e-4  # relative to the gene's overall mean: above single-precision rounding

Memberships = tuple[Ints, Ints, Ints, Ints]

_TILE = 128  # genes whose values for every patient stay in the processor's cache
_PER_TASK = 25


def shuffled_patients(
    values: Floats, sizes: Ints, sets: GeneSets, permutations: int, seed: int
) -> Floats:
    """Scores, as classes by permutations by sets, of random classes of the given sizes.

    A class of size m is the first m patients of a shuffle, so that one running sum serves every
    class. Each class still sees independent, uniform permutations.
    """
    n = len(values)
    smaller = np.minimum(sizes, n - sizes)
    cuts, slots = np.unique(smaller, return_inverse=True)
    signs = np.where(smaller == sizes, 1, -1).astype(np.float32)
    shared = (*_tiles(values), cuts, slots, signs, _memberships(sets), seed)
    return np.concatenate(fan_out(_patient_task, _tasks(permutations), *shared), axis=1)


def shuffled_genes(metric: Floats, sets: GeneSets, permutations: int, seed: int) -> Floats:
    """Scores, as permutations by sets, of random sets of the same sizes."""
    ranked = np.abs(np.sort(metric)[::-1])
    weights = (ranked / (ranked.max() or 1)).astype(np.float32)
    return np.vstack(fan_out(_gene_task, _tasks(permutations), weights, _memberships(sets), seed))


def _tasks(permutations: int) -> list[range]:
    return [range(permutations)[at : at + _PER_TASK] for at in range(0, permutations, _PER_TASK)]


def _memberships(sets: GeneSets) -> Memberships:
    """Each set's genes, and each gene's sets. Unsigned indices spare numba a sign check."""
    per_gene = np.bincount(sets.members, minlength=sets.n_genes)
    owners = sets.owners[np.argsort(sets.members, kind="stable")]
    gene_starts = np.append(0, np.cumsum(per_gene))
    return (
        sets.starts.astype(np.uint32),
        sets.members.astype(np.uint32),
        gene_starts.astype(np.uint32),
        owners.astype(np.uint32),
    )


def _tiles(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Centred values as tiles by patients by genes, with each gene's mean and sum of squares."""
    n, p = values.shape
    tiles = np.zeros((-(-p // _TILE), n, _TILE), dtype=np.float32)
    means, squares = np.zeros((2, len(tiles), _TILE), dtype=np.float32)
    for index, tile in enumerate(tiles):
        block = values[:, index * _TILE : (index + 1) * _TILE].astype(np.float64)
        width, mean = block.shape[1], block.mean(axis=0)
        block -= mean
        tile[:, :width], means[index, :width] = block, mean
        squares[index, :width] = np.einsum("ij,ij->j", block, block)
    return tiles, means, squares


def _patient_task(
    task: range,
    tiles: Floats,
    means: Floats,
    squares: Floats,
    cuts: Ints,
    slots: Ints,
    signs: Floats,
    memberships: Memberships,
    seed: int,
) -> Floats:
    n, p = tiles.shape[1], len(memberships[2]) - 1
    shuffles = np.array([generator(seed, "gsea", index).permutation(n) for index in task])
    metrics = np.empty((len(cuts), len(task), means.size), dtype=np.float32)
    _prefix_metrics(tiles, means, squares, shuffles.astype(np.uint32), cuts, metrics)
    scores = np.empty((len(slots), len(task), len(memberships[0]) - 1), dtype=np.float32)
    keys = np.empty(p, dtype=np.int64)
    for group, (slot, sign) in enumerate(zip(slots, signs, strict=True)):
        for index in range(len(task)):
            metric = metrics[slot, index, :p] * sign
            _pack(metric.view(np.int32), keys)
            keys.sort()
            _walk(keys, np.abs(metric), *memberships, scores[group, index])
    return scores


def _gene_task(task: range, ranked: Floats, memberships: Memberships, seed: int) -> Floats:
    scores = np.empty((len(task), len(memberships[0]) - 1), dtype=np.float32)
    weights = np.empty_like(ranked)
    for row, index in zip(scores, task, strict=True):
        order = generator(seed, "gsea", "genes", index).permutation(len(ranked))
        weights[order] = ranked
        _walk(order, weights, *memberships, row)
    return scores


@njit(cache=True, nogil=True, error_model="numpy")
def _prefix_metrics(
    tiles: Floats, means: Floats, squares: Floats, shuffles: Ints, cuts: Ints, metrics: Floats
) -> None:
    """Signal to noise of each shuffle's first `cuts` patients against the others."""
    sums, powers = np.empty(_TILE, np.float32), np.empty(_TILE, np.float32)
    for t in range(len(tiles)):
        tile, mean, square = tiles[t], means[t], squares[t]
        for index in range(len(shuffles)):
            sums[:], powers[:] = 0, 0
            done = 0
            for slot in range(len(cuts)):
                _accumulate(tile, shuffles[index, done : cuts[slot]], sums, powers)
                done = cuts[slot]
                inside, outside = np.float32(done), np.float32(len(tile) - done)
                out = metrics[slot, index, t * _TILE : (t + 1) * _TILE]
                for j in range(_TILE):
                    noise = _deviation(sums[j], powers[j], inside, mean[j])
                    noise += _deviation(-sums[j], square[j] - powers[j], outside, mean[j])
                    out[j] = (sums[j] / inside + sums[j] / outside) / noise


@njit(cache=True, nogil=True, fastmath=True)
def _accumulate(tile: Floats, rows: Ints, sums: Floats, powers: Floats) -> None:
    """Add rows and their squares, six at a time so that the totals are rarely stored."""
    whole = len(rows) - len(rows) % 6
    for i in range(0, whole, 6):
        r0, r1, r2 = rows[i], rows[i + 1], rows[i + 2]
        r3, r4, r5 = rows[i + 3], rows[i + 4], rows[i + 5]
        for j in range(len(sums)):
            a, b, c = tile[r0, j], tile[r1, j], tile[r2, j]
            d, e, f = tile[r3, j], tile[r4, j], tile[r5, j]
            sums[j] += a + b + c + d + e + f
            powers[j] += a * a + b * b + c * c + d * d + e * e + f * f
    for row in rows[whole:]:
        for j in range(len(sums)):
            sums[j] += tile[row, j]
            powers[j] += tile[row, j] * tile[row, j]


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _deviation(
    total: np.float32, power: np.float32, count: np.float32, centre: np.float32
) -> np.float32:
    shift = total / count
    level = abs(centre + shift)
    level = level if level > np.float32(ZERO_MEAN) * abs(centre) else np.float32(1)
    floor = np.float32(DEVIATION_FLOOR) * level
    variance = (power - total * shift) / (count - np.float32(1))
    return np.sqrt(variance if variance > floor * floor else floor * floor)


@njit(cache=True, nogil=True)
def _pack(bits: Ints, keys: Ints) -> None:
    """Integers that sort as the floats do in descending order, with the gene in the low half."""
    for gene in range(len(bits)):
        magnitude = np.int64(bits[gene] & 0x7FFFFFFF)
        keys[gene] = ((magnitude if bits[gene] < 0 else -magnitude) << 32) | gene


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _walk(
    keys: Ints,
    weights: Floats,
    set_starts: Ints,
    members: Ints,
    gene_starts: Ints,
    owners: Ints,
    scores: Floats,
) -> None:
    """One pass down the ranking, updating the running sums of each gene's sets.

    A running sum is in units of its set's total weight, and is brought up to date only at the
    set's own genes: just before a member it is `base - position * miss`.
    """
    state = np.zeros(4 * len(scores), np.float32)  # base, miss, highest, lowest
    for s in range(len(scores)):
        total = np.float32(0)
        for at in range(set_starts[s], set_starts[s + 1]):
            total += weights[members[at]]
        scores[s] = total
        state[4 * s + 1] = total / (len(keys) - (set_starts[s + 1] - set_starts[s]))
    positions = np.empty(len(keys), np.uint32)
    count = 0
    for rank in range(len(keys)):  # skip genes in no set, without a branch to mispredict
        gene = np.uint32(keys[rank])
        positions[count] = rank
        count += gene_starts[gene + 1] > gene_starts[gene]
    table = state.reshape(-1, 4)
    for position in positions[:count]:
        gene = np.uint32(keys[position])
        weight, passed = weights[gene], np.float32(position)
        for at in range(gene_starts[gene], gene_starts[gene + 1]):
            owner = owners[at]
            base, miss = table[owner, 0], table[owner, 1]
            before = base - passed * miss
            table[owner, 0] = base + (weight + miss)
            table[owner, 2] = max(table[owner, 2], before + weight)
            table[owner, 3] = min(table[owner, 3], before)
    for s in range(len(scores)):
        extreme = table[s, 2] if table[s, 2] >= -table[s, 3] else table[s, 3]
        scores[s] = extreme / scores[s] if scores[s] > 0 else 0
