"""How the learners voted."""

import numpy as np
import pandas as pd

from subtype_assets.methods.selection.thresholds import DISTINCT
from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Section, listing
from subtype_assets.report.figures.grids import draw_shares, draw_votes
from subtype_assets.report.findings.structure import small_clusters
from subtype_assets.report.results import KEY, Results

_ENSEMBLES = {
    "vote": "aligned to a reference partition and combined by majority vote",
    "coassociation": "combined by Ward clustering of their co-association matrix",
    "clustomics": "combined by communities in their support graph (ClustOmics)",
    "weslr": "combined by subtype-WESLR, which learns a weight for each view and learner",
}


def section(results: Results) -> Section | None:
    if not results.has("base_partitions"):
        return None
    labels, votes = results.table("labels"), results.table("votes")
    summary, settings = results.summary("labels"), results.settings
    joined = votes.merge(labels, on=KEY, suffixes=("", "_consensus"))
    joined["agrees"] = joined["subtype"] == joined["subtype_consensus"]
    learners = joined.groupby("learner").agg(runs=("seed", "max"), agrees=("agrees", "mean"))
    fitted = {n: results.summary(f"base_partitions/{n}")["fitted"] for n in learners.index}
    text = (
        f"On average {summary['mean_confidence']:.0%} of the learners agree with a patient's label."
    )
    if summary["reference"]:
        text += f" They were aligned to {summary['reference']}."
    own = [name for name, given in settings["learners"].items() if "labels" in given]
    if own:
        text += f" Your own labels ({words.join(own)}) vote only for the patients that they name."
    if any(count < len(labels) for name, count in fitted.items() if name not in own):
        text += (
            " A learner that was not fitted on every patient, because some lack a view or there "
            "are too many for it, gave each of the others the nearest cluster."
        )
    if "snf" in fitted and sum(name.startswith("prepared/") for name in results.artefacts) == 1:
        text += " With one view, SNF has nothing to fuse and cuts that view's network."
    bands = _bands(labels, votes[votes["seed"] == 1])
    described = words.join(map(_described, settings["learners"].items()))
    [ensemble] = settings["ensemble"]
    return Section(
        "Consensus",
        [
            f"{text} Such agreement shows that the cut is repeatable, not that there is a gap.",
            Figure(
                "votes",
                "The consensus, and each learner's first run after alignment to it.",
                draw_votes,
                {"runs": bands, "colours": results.colours},
                (7.0, 1.0 + 0.2 * len(learners)),
            ),
            listing(
                "The learners. One that uses no randomness runs once; each has one vote in all.",
                learners.assign(fitted=pd.Series(fitted)).reset_index(),
                {"learner": "Learner", "runs": "Runs", "fitted": "Fitted on", "agrees": "Agrees"},
            ),
            *_weights(results),
        ],
        methods=[
            f"Patients were clustered by {described}, with "
            f"{words.count(settings['seeds'], 'run')} of each stochastic one from seed "
            f"{settings['seed']}, at k = {words.join(results.table('k_indices')['k'])}. The "
            f"partitions were {_ENSEMBLES[ensemble]}.",
            _choice_of_k(results),
            *summary.get("departures", []),
            *small_clusters(summary),
        ],
    )


def _choice_of_k(results: Results) -> str:
    summary, candidates = results.summary("labels"), sorted(set(results.settings["k"]))
    if len(candidates) == 1:
        return f"The number of groups was set by the study, at k = {candidates[0]}."
    chosen = f"k = {summary['k']} was chosen from {words.join(candidates)}"
    chosen += ", without outcomes" * ("outcome" not in results.artefacts["labels"].marks)
    if learner := summary.get("k_chosen_by"):
        return f"The number of groups {chosen}, by the rule of {learner}."
    return (
        f"The number of groups {chosen}. Among those with no cluster below the least size, the "
        f"rule takes the largest k at which every two clusters lie at least {DISTINCT:g} standard "
        "deviations apart on the k − 1 leading principal components or, if there is none, the k "
        "with the highest mean silhouette."
    )


def _weights(results: Results) -> list[Block]:
    if not results.has("ensemble_weights"):
        return []
    weights = results.table("ensemble_weights")
    weights = weights.sort_values(["kind", "weight"], ascending=False)
    names = weights["name"] + " (" + weights["kind"] + ")"
    return [
        Figure(
            "weights",
            "The weights that the ensemble learned, which sum to 100% over the views and over the "
            "learners. A weight says how smooth the result is on that view's or learner's graph, "
            "not how accurate either is.",
            draw_shares,
            {"shares": weights.set_index(names)[["weight"]], "axis_name": "Weight"},
            (5.0, 0.8 + 0.22 * len(weights)),
        )
    ]


def _described(learner: tuple[str, dict]) -> str:
    name, settings = learner
    listed = ", ".join(f"{key} = {value}" for key, value in settings.items())
    return f"{name} ({listed})" if listed else name


def _bands(labels: pd.DataFrame, votes: pd.DataFrame) -> pd.DataFrame:
    """Stretches of equal votes, with patients sorted so that there are few of them."""
    wide = votes.pivot(index=KEY, columns="learner", values="subtype")
    wide.insert(0, "Consensus", labels.set_index(KEY)["subtype"], allow_duplicates=True)
    grid = wide.fillna("").to_numpy(str)
    grid = grid[np.lexsort(grid.T[::-1])]
    rows = []
    for voter, column in zip(wide.columns, grid.T, strict=True):
        starts = np.flatnonzero(np.append(True, column[1:] != column[:-1]))
        lengths = np.diff(starts, append=len(column))
        rows += [(voter, column[s], s, n) for s, n in zip(starts, lengths, strict=True)]
    return pd.DataFrame(rows, columns=["voter", "subtype", "start", "length"])
