"""Whether there are subtypes, how many, and which. A subtype is a group behind a gap."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from scipy.sparse.csgraph import connected_components

from subtype_assets.report import tree_words, words
from subtype_assets.report.findings.record import Answer, Finding, Topic
from subtype_assets.report.results import Results


def findings(results: Results) -> Iterator[Finding]:
    if not results.has("structure"):
        return
    verdict = results.table("structure").iloc[0]
    splits = tree_words.splits_of(results.table("splits")) if results.has("splits") else None
    test = f"held-out test, {words.p_text(verdict['p_value'])}"
    is_found, count = verdict["verdict"] == "subtypes", None
    if is_found:
        test = test if splits is None else tree_words.gaps(splits)
        count, text = _supported(results, test)
        answer: Answer = "yes" if count > 1 else "not_shown"
    elif verdict["verdict"] == "follows_batch":
        answer, text = "not_testable", f"{_batch(verdict, test)} {_divided(results)}"
    else:
        answer, text = "not_shown", f"No evidence of any: no gap could be shown ({test})."
    shared: dict[str, Any] = {"population": "discovery", "patients": verdict["patients"]}
    yield Finding(
        Topic.STRUCTURE,
        "gap",
        text,
        answer,
        groups=results.groups,
        test="held_out_gap",
        estimate=count,
        p_value=verdict["p_value"],
        **shared,
    )
    if verdict["verdict"] == "no_evidence":
        width = verdict["detectable_gap"]
        yield Finding(Topic.STRUCTURE, "detectable_gap", _power(verdict), estimate=width, **shared)
        yield Finding(Topic.STRUCTURE, "groups", _divided(results), groups=results.groups)
    remarks = _choice_of_k(results) if splits is None else tree_words.remarks(results, splits)
    if remarks:
        yield Finding(Topic.STRUCTURE, "cut", " ".join(remarks))
    for text in small_clusters(results.summary("labels")):
        yield Finding(Topic.STRUCTURE, "least_size", text)


def gaps_between(borders: pd.DataFrame, groups: list[str]) -> pd.DataFrame:
    """Groups by groups: whether a gap was shown between them."""
    is_gap = pd.DataFrame(False, groups, groups)
    for row in borders[borders["is_gap"]].itertuples():
        is_gap.loc[row.subtype, row.other] = is_gap.loc[row.other, row.subtype] = True
    return is_gap


def mutually_apart(is_gap: pd.DataFrame) -> list[str]:
    """Groups with a gap between every two, as many as a greedy search from each finds."""

    def grown(first: str) -> list[str]:
        chosen = [first]
        for name in is_gap.sum().sort_values(ascending=False, kind="stable").index:
            chosen += [name] if is_gap.loc[name, chosen].all() else []
        return chosen

    largest = max(map(grown, is_gap), key=len)
    return [name for name in is_gap if name in largest]


def _supported(results: Results, test: str) -> tuple[int, str]:
    """How many subtypes the gaps support, and which. Groups with no gap between them are one."""
    groups, sizes = results.groups, _sizes(results)
    is_gap = gaps_between(results.table("borders"), groups)
    apart = mutually_apart(is_gap)
    if len(apart) < 2:
        return 1, (
            f"Not these: the data have a gap ({test}), but none could be shown between two of the "
            f"groups. {_divided(results)}"
        )
    count, parts = connected_components(~is_gap.to_numpy())
    sets = [list(sizes.index[parts == part]) for part in range(count)]
    named = words.join(f"{'+'.join(own)} ({sizes[own].sum():,})" for own in sets)
    if count == len(groups):
        between = "them" if count == 2 else f"every two of these {count} subtypes"
        return (
            count,
            f"Yes, {count}: {named}, of {sizes.sum():,} patients. A gap lies between {between} "
            f"({test}).",
        )
    if count == len(apart):
        joined = words.join(("+".join(own) for own in sets if len(own) > 1), "or")
        return count, (
            f"Yes, {count}: {named}, of {sizes.sum():,} patients. A gap lies between them "
            f"({test}). "
            f"None could be shown within {joined}, so the {len(groups)} groups below are not all "
            f"subtypes: {_listed(results)}."
        )
    others = words.join(name for name in groups if name not in apart)
    return len(apart), (
        f"Yes, at least {len(apart)}: gaps part {words.join(apart)} from each other ({test}). "
        f"No gap could be shown between {others} and at least one of those. {_divided(results)}"
    )


def _batch(verdict: pd.Series, test: str) -> str:
    factor, association = verdict["batch_factor"], verdict["batch_association"]
    if pd.isna(association):
        text = f"the gap that was found follows {factor}, and no other could be shown ({test})"
    else:
        text = f"the groups follow {factor} (Cramér's V {words.number(association)})"
    return (
        f"None can be claimed: {text}. If a known grouping explains it, name that as the `guide`."
    )


def _power(verdict: pd.Series) -> str:
    patients, width = words.count(verdict["patients"], "patient"), verdict["detectable_gap"]
    text = "That does not show that there are none:"
    if pd.isna(width):
        return f"{text} {patients} are too few to show even a wide gap reliably."
    return (
        f"{text} {patients} would show two equal groups, 4 times in 5, only if they lay at least "
        f"about {width:g} standard deviations apart."
    )


def _sizes(results: Results) -> pd.Series:
    return results.table("subtypes").set_index("subtype")["patients"][results.groups]


def _listed(results: Results) -> str:
    return words.join(f"{name} ({size:,})" for name, size in _sizes(results).items())


def _divided(results: Results) -> str:
    return f"The {_sizes(results).sum():,} patients were divided into {_listed(results)}."


def _choice_of_k(results: Results) -> list[str]:
    indices, candidates = results.table("k_indices"), results.settings["k"]
    k = indices.loc[indices["is_chosen"], "k"].iloc[0]
    text = f"The study fixes k = {k}"
    if len(candidates) > 1:
        is_range = sorted(candidates) == [*range(min(candidates), max(candidates) + 1)]
        tried = f"{min(candidates)} to {max(candidates)}" if is_range else words.join(candidates)
        learner = results.summary("labels").get("k_chosen_by")
        rule = f"The rule of {learner}" if learner else "The default rule"
        text = f"{rule} chose k = {k} from {tried}"
    if len(results.groups) != k:
        text += f"; the ensemble gave {words.count(len(results.groups), 'group')}"
    return [f"{text}."]


def small_clusters(summary: dict[str, Any]) -> list[str]:
    """What was done so that no subtype is smaller than the least size."""
    size, texts = f"the least size of {summary.get('least_size')} (`min_subtype_size`)", []
    if count := summary.get("set_aside"):
        texts.append(
            f"{words.count(count, 'patient')} fell into clusters below {size}. The others were "
            "clustered again, and each of those patients got the nearest group, with agreement 0."
        )
    if count := summary.get("too_few"):
        texts.append(
            f"At k = {summary['k']} the learners left {words.count(count, 'patient')} in clusters "
            f"below {size}. Patients were moved by nearness to give {summary['subtypes']} groups "
            "that reach it."
        )
    return texts
