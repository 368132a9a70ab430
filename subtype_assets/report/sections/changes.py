"""What changed since the study's previous results, as counts."""

from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Finding, Question, Section, listing
from subtype_assets.report.results import Results


def section(results: Results) -> Section | None:
    changes = results.table("changes")
    if not len(changes.columns):
        return Section(
            "Changes", findings=[Finding(Question.CHANGE, "These are the first results.")]
        )
    moves = changes[changes["kind"] == "patients"].astype({"patients": int})
    others = changes[changes["kind"].isin(["cohort", "setting", "finding"])]
    totals = moves.groupby("what")["patients"].sum()
    phrases = {"came": "came", "left": "left", "moved": f"changed {results.noun}"}
    told = [
        f"{words.count(totals[k], 'patient')} {verb}" for k, verb in phrases.items() if k in totals
    ]
    text = f"{words.join(told)}." if told else f"No patient came, left or changed {results.noun}."
    for row in changes[changes["kind"] == "agreement"].itertuples() if "moved" in totals else []:
        text += f" Old and new labels agree with an adjusted Rand index of {row.after}."
    for kind, lead in (("cohort", "Cohorts that changed"), ("setting", "Edited settings")):
        if len(names := others.loc[others["kind"] == kind, "what"]):
            text += f" {lead}: {words.join(names)}."
    if moved := int((others["kind"] == "finding").sum()):
        text += f" {words.count(moved, 'finding')} moved."
    sides = {"before": "Before", "after": "After"}
    caption = f"Patients, by group before and after. `subtype diff {results.study}` names them."
    blocks: list[Block] = [
        listing(caption, moves, {"what": "Change", **sides, "patients": "Patients"})
    ]
    if len(others):
        headings = {"kind": "Kind", "what": "What", **sides}
        blocks.append(listing("Cohorts, settings and findings that changed.", others, headings))
    return Section("Changes", blocks, [Finding(Question.CHANGE, text)])
