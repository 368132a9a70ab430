"""Explanations and erasures, as lines for people to read."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subtype_assets.api.repairing import Repair
    from subtype_assets.audit.erasure.erase import Erasure
    from subtype_assets.audit.explanation import Call, Explanation, PatientStory
    from subtype_assets.audit.lineage import Step

_SHORT = 12


def print_explanation(found: "Explanation", is_detailed: bool) -> None:
    print(f"{found.study}, as of run {found.run}")
    for story in found.patients:
        _print_story(story)
    print("\nSteps, each after its inputs. Hashes are cut short; --json gives everything.")
    for step in found.steps:
        outcome = "; has an outcome upstream" if "outcome" in step.marks else ""
        print(f"{step.asset} {step.content[:_SHORT]}")
        print(f"  built in run {step.run}, {_when(step.time)}, by {step.operator}{outcome}")
        for written, checksum in step.files.items():
            print(f"  reads {written} {checksum[:_SHORT]}")
        if is_detailed:
            _print_details(step, step.asset in found.assets)


def _print_details(step: "Step", is_asked: bool) -> None:
    if step.inputs:
        own = "/".join(step.asset.split("/")[:2]) + "/"
        print(f"  from {', '.join(key.removeprefix(own) for key in step.inputs)}")
    print(f"  settings {json.dumps(step.params)}")
    if is_asked:
        libraries = ", ".join(f"{name} {version}" for name, version in step.libraries.items())
        print(f"  code {step.step} {step.code[:_SHORT]}, with {libraries}")
        for name, table in step.tables.items():
            print(f"  gives {name}, {table['rows']:,} rows: {table['file']}")


def _print_story(story: "PatientStory") -> None:
    version = story.call.cohort_version
    print(f"\nPatient {story.patient} of {story.cohort}, version {version} ({story.role})")
    print(f"  {_call(story.call)}")
    if story.is_withdrawn:
        print("  The patient has withdrawn, and is left out of every result built since.")
    _print_list("Source", [_position(**position) for position in story.positions])
    _print_list("Samples used", [f"{r['sample']} for {r['view']}" for r in story.samples_used])
    _print_list("Samples left out", [f"{r['sample']}: {r['reason']}" for r in story.exclusions])
    _print_list("Path down the tree", [_node(**node) for node in story.path])
    votes: dict[str, list[str]] = {}
    for vote in story.votes:
        votes.setdefault(vote["learner"], []).append(vote["subtype"] or "none")
    _print_list("Votes, one a run", [f"{name}: {', '.join(cast)}" for name, cast in votes.items()])
    _print_list(
        "History",
        [
            f"run {c.run}, {_when(c.time)}, cohort version {c.cohort_version}: {_call(c)}"
            for c in story.history
        ],
    )


def _position(id: str, side: str, position: int, file: str, checksum: str | None, **_: str) -> str:
    return f"{id} is {side} {position:,} of {file} {(checksum or '')[:_SHORT]}"


def _node(
    node: str, patients: int, verdict: str, p_value: float | None, follows: str | None
) -> str:
    text = f"{node}, {patients:,} patients: {verdict}"
    text += "" if p_value is None else f", p = {p_value:.2g}"
    return text + (f"; cannot be told from {follows}" if follows else "")


def _call(call: "Call") -> str:
    confidence = "" if call.confidence is None else f", confidence {call.confidence:.2f}"
    return f"subtype {call.subtype}{confidence} ({call.how})" if call.subtype else call.how


def _when(time: str) -> str:
    return f"{time[:10]} {time[11:19]} UTC"


def print_erasure(erasure: "Erasure") -> None:
    lists = {
        "Stored tables that lose the patient": [f"{s}: {n:,}" for s, n in erasure.tables.items()],
        "Results that lose their figures and report, and keep the others' calls": erasure.runs,
        "Cohorts that hold the patient's values under another id, which goes too": erasure.copies,
        "Kept sources that are redacted": erasure.redacted_sources,
        "Kept sources that cannot be redacted exactly, and are deleted": erasure.deleted_sources,
        "Other files that are deleted or redacted": erasure.other_files,
        "Files of failed runs that are deleted": [f"{erasure.uncommitted:,}"]
        * bool(erasure.uncommitted),
        "Releases that no longer replay (their models are kept)": erasure.releases,
        "Your own files, which still hold the patient until you change them": erasure.own_files,
        "Records that cannot change, in which someone wrote the id": erasure.locked_files,
        "What else those records still reveal": erasure.remains,
    }
    for heading, lines in lists.items():
        _print_list(heading, lines)
    print("Backups, and bundles or exports outside the lake, are beyond this command's reach.")


def print_repair(done: "Repair") -> None:
    if not (done.restored or done.lost or done.problems):
        print("Nothing is missing or damaged.")
    _print_list("Restored, as the ledger records them", done.restored)
    _print_list("Lost, and not replaced", [f"{name}, {why}" for name, why in done.lost.items()])
    _print_list("Published anew", done.republished)


def _print_list(heading: str, lines: list[str]) -> None:
    if lines:
        print(f"{heading}:", *(f"  {line}" for line in lines), sep="\n")
