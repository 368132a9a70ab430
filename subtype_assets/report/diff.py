"""Two versions of a cohort, or a study at two points, side by side."""

from dataclasses import dataclass

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.report.changes import compare_studies, patient_moves
from subtype_assets.report.cohort_changes import compare_cohorts
from subtype_assets.report.results import Results
from subtype_assets.store.history import cohort_version, current
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects

Point = int | str | None


@dataclass(frozen=True)
class Diff:
    """`summary` holds counts and findings. `details` names the patients.

    For a study `details` has a row for every patient of either side, those who stayed included.
    """

    title: str
    summary: pd.DataFrame
    details: pd.DataFrame


def diff(ledger: Ledger, name: str, old: Point, new: Point) -> Diff:
    """By default, the latest against the one before. NAME may be written cohorts/NAME."""
    objects = Objects(ledger.layout)
    if name.startswith("cohorts/") or (
        ledger.history(f"cohorts/{name}") and not ledger.history(f"studies/{name}")
    ):
        return _cohort(ledger, objects, name.removeprefix("cohorts/"), old, new)
    scope = f"studies/{name.removeprefix('studies/')}"
    after = current(ledger, scope, new)
    earlier = [manifest for manifest in ledger.history(scope) if manifest.run < after.run]
    if old is None and not earlier:
        raise InputError(f'The study "{after.name}" has no earlier results to compare with.')
    before = earlier[-1] if old is None else current(ledger, scope, old)
    sides = [Results.committed(manifest, objects, for_calls=True) for manifest in (before, after)]
    title = f"Study {after.name}, from run {before.run} to run {after.run}"
    return Diff(title, compare_studies(*sides), patient_moves(*sides))


def _cohort(ledger: Ledger, objects: Objects, name: str, old: Point, new: Point) -> Diff:
    def version(point: Point, default: int) -> str:
        return str(default if point is None else point).removeprefix(f"{name}@")

    latest = current(ledger, f"cohorts/{name}").summary["version"]
    after = cohort_version(ledger, name, version(new, latest))
    if old is None and after.summary["version"] == 1:
        raise InputError(f'The cohort "{name}" has no earlier version to compare with.')
    before = cohort_version(ledger, name, version(old, after.summary["version"] - 1))
    details = compare_cohorts(before, after, objects)
    items = details["item"].where(details["change"].eq("changed") | details["id"].isna())
    counts = details.assign(item=items).groupby(
        ["part", "change", "item"], dropna=False, sort=False
    )
    numbers = before.summary["version"], after.summary["version"]
    title = f"Cohort {name}, from version {numbers[0]} to version {numbers[1]}"
    return Diff(title, counts.size().reset_index(name="count"), details)
