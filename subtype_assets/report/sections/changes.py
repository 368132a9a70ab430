"""What changed since the study's previous results, as counts."""

from subtype_assets.report.blocks import Block, Section, listing
from subtype_assets.report.results import Results


def section(results: Results) -> Section | None:
    changes = results.table("changes")
    if not len(changes.columns):
        return None
    moves = changes[changes["kind"] == "patients"].astype({"patients": int})
    others = changes[changes["kind"].isin(["cohort", "setting", "finding"])]
    sides = {"before": "Before", "after": "After"}
    caption = f"Patients, by group before and after. `subtype diff {results.study}` names them."
    blocks: list[Block] = [
        listing(caption, moves, {"what": "Change", **sides, "patients": "Patients"})
    ]
    if len(others):
        headings = {"kind": "Kind", "what": "What", **sides}
        blocks.append(listing("Cohorts, settings and findings that changed.", others, headings))
    return Section("Changes", blocks)
