"""How well the groups hold together: the consensus matrix, its CDF and the silhouette plot."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.ensembles.base import Voter
from subtype_assets.methods.ensembles.consensus_matrix import consensus_matrix
from subtype_assets.report import words
from subtype_assets.report.blocks import Figure, Section
from subtype_assets.report.figures.cohesion import (
    draw_consensus_cdf,
    draw_consensus_matrix,
    draw_silhouettes,
)
from subtype_assets.report.results import KEY, Results

_GRID = np.arange(101) / 100


def section(results: Results) -> Section | None:
    if not results.has("silhouettes"):
        return None
    return Section(
        "Cohesion",
        [
            "These figures show whether the groups are found again and how compact they are. They "
            "test nothing: a cut through a continuum can be repeatable too.",
            *_consensus(results),
            _silhouettes(results),
        ],
        methods=[
            "The groups are shown in a consensus matrix (Monti 2003) and a silhouette plot "
            "(Rousseeuw 1987)."
        ],
        citations=[
            "Monti S, Tamayo P, Mesirov J, Golub T (2003). Consensus clustering: a "
            "resampling-based method for class discovery and visualization of gene expression "
            "microarray data. Mach Learn 52:91-118.",
            "Rousseeuw PJ (1987). Silhouettes: a graphical aid to the interpretation and "
            "validation of cluster analysis. J Comput Appl Math 20:53-65.",
        ],
    )


def _consensus(results: Results) -> list[Figure]:
    runs = results.table("consensus_runs").dropna()
    wide = runs.pivot(index=KEY, columns=["learner", "seed"], values="cluster")
    shown = results.table("consensus_runs")[KEY].drop_duplicates().merge(results.table("labels"))
    wide = wide.reindex(pd.MultiIndex.from_frame(shown[KEY])).astype(float).fillna(NO_LABEL)
    matrix = consensus_matrix([Voter(run[0], wide[run].to_numpy(int)) for run in wide])
    subtypes = shown["subtype"].to_numpy(str)
    members = {g: rows for g in results.groups if len(rows := np.flatnonzero(subtypes == g))}
    order = np.concatenate([_alike_together(matrix, rows) for rows in members.values()])

    source = f"{wide.shape[1]} runs of {words.join(sorted(set(runs['learner'])))}"
    if results.has("splits"):
        source = f"the {wide.shape[1]} searches that each left out one fold"
    if results.summary("cohesion")["is_resampled"]:
        source = f"{wide.shape[1]} runs of k-means, which is not the study's own method"
    caption = f"The consensus matrix of {_of_all(results, len(shown))}, by {results.noun}: how "
    caption += f"often two share a cluster in {source}. "
    caption += "Each method counts once, by its runs that hold both." * (not results.has("splits"))
    is_pair = np.triu(np.ones(matrix.shape, bool), 1)
    if np.isnan(matrix[is_pair]).any():
        caption += " Beige marks pairs that no run holds."
    data = {
        "matrix": matrix[np.ix_(order, order)].astype(np.float32),
        "sizes": {name: len(rows) for name, rows in members.items()},
        "colours": results.colours,
    }
    figure = Figure("consensus_matrix", caption, draw_consensus_matrix, data, (5.2, 4.5))
    return [figure, _cdf(matrix, is_pair & ~np.isnan(matrix), subtypes[:, None] == subtypes)]


def _cdf(matrix: Floats, is_pair: np.ndarray, is_within: np.ndarray) -> Figure:
    kinds = {"All pairs": True, "Within a group": is_within, "Between groups": ~is_within}
    values = {name: np.sort(matrix[is_pair & which]) for name, which in kinds.items()}
    curves = {
        name: np.searchsorted(own, _GRID, "right") / max(len(own), 1)
        for name, own in values.items()
    }
    ambiguous = curves["All pairs"][90] - curves["All pairs"][10]
    caption = (
        "The cumulative distribution of that matrix. It is flat across the shaded range if the "
        f"runs agree; {ambiguous:.0%} of pairs lie there (the proportion of ambiguous clustering)."
    )
    data = {"grid": _GRID, "curves": curves}
    return Figure("consensus_cdf", caption, draw_consensus_cdf, data, (5.2, 2.9))


def _alike_together(matrix: Floats, rows: Ints) -> Ints:
    if len(rows) < 3:
        return rows
    return rows[leaves_list(linkage(np.nan_to_num(matrix[rows], nan=0.5), "average"))]


def _silhouettes(results: Results) -> Figure:
    table = results.table("silhouettes").sort_values("silhouette", ascending=False)
    by_group = {name: rows["silhouette"].to_numpy() for name, rows in table.groupby("subtype")}
    widths = {name: by_group[name] for name in results.groups if name in by_group}
    caption = (
        f"Silhouette widths of {_of_all(results, len(table))}, with each group's size and mean. "
        f"The dashed line is the mean of all, {table['silhouette'].mean():.2f}. A patient below 0 "
        "lies nearer to another group. Among many features, even distinct groups have small widths."
    )
    data = {"widths": widths, "colours": results.colours}
    return Figure("silhouettes", caption, draw_silhouettes, data, (5.2, 2.8 + 0.15 * len(widths)))


def _of_all(results: Results, count: int) -> str:
    total = results.table("labels")["subtype"].count()
    return f"the {total:,} patients" if count == total else f"{count:,} of the {total:,} patients"
