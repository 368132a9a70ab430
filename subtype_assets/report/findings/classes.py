"""How well a classifier calls classes that were given, in held-out patients and elsewhere."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.findings.record import Answer, Finding, Topic
from subtype_assets.report.results import Results

_RELIABLE = 0.6  # kappa
_FOUND = 0.5  # of a class's patients


def findings(results: Results) -> Iterator[Finding]:
    if column := results.settings.get("classes"):
        row = results.table("classifier_recovery", evidence="cross_validated").iloc[0]
        yield _finding(results, Topic.CLASSES, row, "discovery", "held-out patients")
        sizes = results.table("subtypes")
        listed = words.join(f"{own.subtype} ({own.patients:,})" for own in sizes.itertuples())
        text = f"The classes are those of {column}: {listed}. No gap between them was sought."
        yield Finding(Topic.CLASSES, "groups", text, groups=results.groups)
    for _, row in results.table("class_agreement").iterrows():
        if row["called"]:
            who = f"patients of {row['cohort']} who have one of these classes"
            yield _finding(results, Topic.ELSEWHERE, row, row["cohort"], who)


def _finding(results: Results, question: Topic, row: pd.Series, cohort: str, who: str) -> Finding:
    """Yes needs a kappa above chance and of 0.6, with over half of every class called rightly."""
    counts = results.table("classifier_confusion", cohort=cohort)
    is_right = counts["called"].eq(counts["subtype"]).fillna(False)
    shares = (counts["patients"] * is_right).groupby(counts["subtype"]).sum()
    shares /= counts.groupby("subtype")["patients"].sum()
    missed = shares[shares <= _FOUND]
    absent = [name for name in results.groups if name not in shares.index]
    is_whole = missed.empty and not absent
    answer: Answer = "yes" if row["kappa"] >= _RELIABLE and is_whole else "partly"
    if len(shares) < 2 or pd.isna(row["lower"]):
        answer = "described"
    elif row["lower"] <= 0:
        answer = "not_shown"
    lead = {"yes": "Yes: t", "partly": "In part: t", "not_shown": "Not beyond chance: t"}
    text = f"{lead.get(answer, 'T')}he classifier is right for {row['accuracy']:.0%} of the "
    text += f"{row['patients']:,} {who}"
    figures: dict[str, Any] = {}
    if answer != "described":
        text += f", with a kappa of {words.ratio_text(*row[['kappa', 'lower', 'upper']])}"
        figures = {"estimate": row["kappa"], "lower": row["lower"], "upper": row["upper"]}
    if len(missed) and answer != "not_shown":
        listed = words.join(f"{share:.0%} of {name}" for name, share in missed.items())
        text += f", but for only {listed}"
    if absent:
        text += f". Not tested, as no patient here has it: {words.join(absent)}"
    return Finding(
        question,
        "classes",
        f"{text}.",
        answer,
        groups=list(shares.index),
        population=cohort,
        test="kappa",
        patients=row["patients"],
        evidence="cross_validated" if cohort == "discovery" else "independent",
        **figures,
    )
