"""Looking through a cohort's files for removed patients, before anything of them is stored.

A removal follows the id within its id space. This step finds the person beyond that: by their
values under another id, and by their id in a cohort that is shown to hold the same people.
"""

from typing import Any

import pandas as pd

from subtype_assets.audit.erasure.downloads import redact_download
from subtype_assets.audit.erasure.redaction import id_columns
from subtype_assets.audit.people.person import Person, form
from subtype_assets.audit.people.recognition import CohortValues, ViewValues, are_same_people
from subtype_assets.audit.people.removals import UnsettledIds
from subtype_assets.audit.people.tokens import VALUES, Tokens, tokens_of
from subtype_assets.ingest.cohort import read_samples
from subtype_assets.specs.cohort import Excerpt
from subtype_assets.specs.cohort_blocks import RESERVED_NAMES
from subtype_assets.steps import tables
from subtype_assets.steps.cohorts import parts as readers
from subtype_assets.steps.removed import RECOGNISED
from subtype_assets.store.step import Inputs, Result

ByKind = dict[str, list[str]]


def build(
    inputs: Inputs,
    cohort: str,
    parts: dict[str, Any],
    known: ByKind,
    values: ByKind,
    elsewhere: dict[str, dict[str, Any]],
) -> Result:
    """It is given the tokens of the `known` ids, of `values`, and of ids removed `elsewhere`."""
    layout = inputs.objects.layout
    ours, rows = _read(inputs, parts)
    found: dict[str, set[str]] = {kind: set() for kind in known}

    def is_covered(tokens: Any) -> Any:
        return Tokens(layout, tokens).covers(rows)

    def person(is_own: Any) -> Person:
        others = frozenset(map(form, set(rows[~is_own].to_numpy().ravel()) - {""}))
        own = rows[is_own]
        return Person(frozenset(own["patient"]), frozenset(own["sample"]) - {""}, others)

    profiles = [pair for view in ours.views for pair in view.profiles()]
    for kind in found:
        copied = Tokens(layout, values[kind]).among(VALUES, (row for _, row in profiles))
        is_copy = rows["patient"].isin([patient for patient, row in profiles if row in copied])
        if (is_copy := is_copy.to_numpy(bool) & ~is_covered(known[kind])).any():
            found[kind].update(tokens_of(layout, person(is_copy)))
    unsettled = []
    for source, theirs in elsewhere.items():
        removed = theirs["removed"]
        if any((is_covered(removed[kind]) & ~is_covered(known[kind])).any() for kind in found):
            is_same = are_same_people(CohortValues.stored(inputs.objects, theirs["tables"]), ours)
            unsettled += [source] if is_same is None else []
            found = {kind: found[kind].union(removed[kind] if is_same else ()) for kind in found}
    is_erased = is_covered([*known["erased"], *found["erased"]])
    is_settled = {"erased": is_erased}
    is_settled["withdrawn"] = is_erased | is_covered([*known["withdrawn"], *found["withdrawn"]])
    if is_erased.any():
        redact_download(layout, cohort, person(is_erased), id_columns(parts))
    for source in unsettled:
        if any((is_covered(elsewhere[source]["removed"][k]) & ~is_settled[k]).any() for k in found):
            raise UnsettledIds(source, cohort)
    listed = [{"kind": kind, "token": token} for kind in found for token in sorted(found[kind])]
    return Result(
        {RECOGNISED: listed}, {kind: sorted(found[kind]) for kind in found if found[kind]}
    )


def _read(inputs: Inputs, parts: dict[str, Any]) -> tuple[CohortValues, pd.DataFrame]:
    """The cohort as delivered, and every pair of sample and patient in it."""
    read = {
        part: getattr(readers, part if part in RESERVED_NAMES else "view")(inputs, part, own).tables
        for part, own in parts.items()
        if part != "samples"
    }
    measured = {part: found for part, found in read.items() if part not in RESERVED_NAMES}
    ids = {part: found[tables.COHORT_VALUES].rows["sample"] for part, found in measured.items()}
    samples = read_samples(Excerpt(**parts["samples"]), inputs.locate, ids)
    views = [
        ViewValues.of(samples, found[tables.COHORT_VALUES], found[tables.COHORT_FEATURES])
        for found in measured.values()
    ]
    frames = [f for found in read.values() for t, f in found.items() if "patient" in t.columns]
    listed = (frame.filter(["sample", "patient"]).astype(object) for frame in [samples, *frames])
    rows = pd.concat(listed).fillna({"sample": ""}).drop_duplicates(ignore_index=True)
    return CohortValues(views, read["clinical"][tables.CLINICAL]), rows
