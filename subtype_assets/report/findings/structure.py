"""Whether there are subtypes."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from subtype_assets.report import tree_words, words
from subtype_assets.report.findings.record import Answer, Finding, Question
from subtype_assets.report.results import Results

_ANSWERS: dict[str, Answer] = {
    "subtypes": "yes",
    "no_evidence": "not_shown",
    "follows_batch": "not_testable",
}


def findings(results: Results) -> Iterator[Finding]:
    if not results.has("structure"):
        return
    verdict = results.table("structure").iloc[0]
    if results.has("splits"):
        text = tree_words.answer(results, tree_words.splits_of(results.table("splits")))
    else:
        text = f"{_verdict(results, verdict)} {_k_sentence(results)}"
    yield Finding(
        Question.STRUCTURE,
        "gap",
        text,
        _ANSWERS[verdict["verdict"]],
        groups=results.groups,
        population="discovery",
        test="held_out_gap",
        p_value=verdict["p_value"],
        patients=len(results.table("labels")),
    )
    for text in small_clusters(results.summary("labels")):
        yield Finding(Question.STRUCTURE, "least_size", text)


def _verdict(results: Results, verdict: pd.Series) -> str:
    sizes = results.table("subtypes").set_index("subtype")["patients"][results.groups]
    groups = words.join(f"{name} ({size:,})" for name, size in sizes.items())
    divided = f"The {sizes.sum():,} patients were divided into {groups}"
    test = f"held-out gap test, {words.p_text(verdict['p_value'])}"
    if verdict["verdict"] == "no_evidence":
        return f"No evidence of any ({test}). {divided}: strata of a continuum, not subtypes."
    if verdict["verdict"] == "follows_batch":
        return (
            f"None can be claimed: the groups follow {verdict['batch_factor']} (Cramér's V "
            f"{words.number(verdict['batch_association'])}). {divided}. If a known grouping "
            "explains that, name it as the `guide`."
        )
    borders = results.table("borders")
    pairs = borders["subtype"] + " and " + borders["other"]
    gaps, cuts = pairs[borders["is_gap"]], pairs[~borders["is_gap"]]
    if not len(cuts):
        which = "Every border between them is a gap."
    elif not len(gaps):
        which = "None of their borders could be shown to be that gap."
    else:
        which = f"A gap separates {_some(gaps)}. None was found between {_some(cuts)}: "
        which += "such a border may be a cut through a continuum."
    return f"Yes: the data have a gap ({test}). {divided}. {which}"


def _some(pairs: pd.Series) -> str:
    return "; ".join(pairs) if len(pairs) <= 6 else f"{len(pairs)} pairs"


def _k_sentence(results: Results) -> str:
    indices, candidates = results.table("k_indices"), results.settings["k"]
    k = indices.loc[indices["is_chosen"], "k"].iloc[0]
    text = f"The study fixes k = {k}"
    if len(candidates) > 1:
        text = f"The default rule chose k = {k} from {words.join(candidates)}"
    widths = indices.dropna(subset="silhouette").set_index("k")["silhouette"]
    if len(widths) and widths.idxmax() != k:
        text += f"; the silhouette prefers {widths.idxmax()}"
    if len(results.groups) != k:
        text += f"; the ensemble gave {words.count(len(results.groups), 'group')}"
    return f"{text}."


def small_clusters(summary: dict[str, Any]) -> list[str]:
    """What was done so that no subtype is smaller than the least size."""
    size, texts = f"the least size of {summary.get('least_size')} (`min_subtype_size`)", []
    if count := summary.get("set_aside"):
        texts.append(
            f"{words.count(count, 'patient')} fell into clusters below {size}. The others were "
            "clustered again, and each of those patients got the nearest group, with confidence 0."
        )
    if count := summary.get("too_few"):
        texts.append(
            f"At k = {summary['k']} the learners left {words.count(count, 'patient')} in clusters "
            f"below {size}. Patients were moved by nearness to give {summary['subtypes']} groups "
            "that reach it."
        )
    return texts
