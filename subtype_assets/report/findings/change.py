"""What changed since the study's previous results."""

from collections.abc import Iterator

import pandas as pd

from subtype_assets.report import words
from subtype_assets.report.findings.record import Finding, Topic
from subtype_assets.report.results import Results


def findings(results: Results) -> Iterator[Finding]:
    changes = results.table("changes")
    text = _told(results, changes) if len(changes.columns) else "These are the first results."
    yield Finding(Topic.CHANGE, "change", text)


def _told(results: Results, changes: pd.DataFrame) -> str:
    moves = changes[changes["kind"] == "patients"].astype({"patients": int})
    totals = moves.groupby("what")["patients"].sum()
    phrases = {"came": "came", "left": "left", "moved": f"changed {results.noun}"}
    told = [
        f"{words.count(totals[k], 'patient')} {verb}" for k, verb in phrases.items() if k in totals
    ]
    text = f"{words.join(told)}." if told else f"No patient came, left or changed {results.noun}."
    for row in changes[changes["kind"] == "agreement"].itertuples() if "moved" in totals else []:
        text += f" Old and new labels agree with an adjusted Rand index of {row.after}."
    for kind, lead in (("cohort", "Cohorts that changed"), ("setting", "Edited settings")):
        if len(names := changes.loc[changes["kind"] == kind, "what"]):
            text += f" {lead}: {words.join(names)}."
    if moved := int((changes["kind"] == "finding").sum()):
        text += f" {words.count(moved, 'finding')} moved."
    return text
