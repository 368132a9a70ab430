"""Checks on a step's result. The scientific ones warn of what the report says, and stop nothing."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from subtype_assets.methods.error_rates import ALPHA

if TYPE_CHECKING:
    from pandas import DataFrame

TableReader = Callable[[str], "DataFrame"]


class Check(NamedTuple):
    """`faults` is given an artefact's summary and a reader of its tables. It names no patient."""

    name: str
    description: str
    faults: Callable[[dict[str, Any], TableReader], list[str]]


def _verdict(summary: dict[str, Any], read: TableReader) -> list[str]:
    found = read("structure")["verdict"][0]
    return [f"The verdict is {found}: see the report."] if found != "subtypes" else []


def _batch(summary: dict[str, Any], read: TableReader) -> list[str]:
    found = read("structure").query("verdict == 'follows_batch'")
    return [f"The groups follow {factor}." for factor in found["batch_factor"]]


def _confounding(summary: dict[str, Any], read: TableReader) -> list[str]:
    return [f"These cannot be told apart: {names}." for names in summary.get("confounded", [])]


def _samples(summary: dict[str, Any], read: TableReader) -> list[str]:
    counts = read("sample_checks").groupby(["cohort", "check", "outcome"])["sample"].nunique()
    return [
        f"{cohort}, {check}: {n:,} {outcome}." for (cohort, check, outcome), n in counts.items()
    ]


def _hazards(summary: dict[str, Any], read: TableReader) -> list[str]:
    """A validation cohort's tests are not yet adjusted across cohorts, and have another name."""
    return [
        f"{row.endpoint}: the hazard ratio of {row.term} changes over time (FDR {row.fdr:.2g})."
        for name in ("survival_tests", "unadjusted_tests")
        for row in read(name).itertuples()
        if row.test == "proportional_hazards" and row.fdr < ALPHA
    ]


def _losses(summary: dict[str, Any], read: TableReader) -> list[str]:
    return [f"{loss}." for loss in summary.get("losses", [])]


SCHEMA = Check("schema", "Every table meets its schema before it is stored.", lambda *_: [])

_HAZARDS = Check("proportional_hazards", "No hazard ratio is shown to change over time.", _hazards)
_STRUCTURE = [
    Check("verdict", "A gap in the data shows that there are subtypes.", _verdict),
    Check("batch", "The groups do not follow batch.", _batch),
]
_SCIENTIFIC = {
    "subtypes.tree:build": _STRUCTURE,
    "subtypes.structure:build": _STRUCTURE,
    "data.batch_report:build": [Check("batch", "No two factors are confounded.", _confounding)],
    "data.sample_checks:build": [Check("samples", "No sample is flagged or left out.", _samples)],
    "outcomes.survival:build": [_HAZARDS],
    "outcomes.validation:build": [_HAZARDS],
    "cohorts.version:build": [
        Check("sudden_change", "No count fell by over a tenth since the last version.", _losses)
    ],
}


def checks_of(step: str) -> list[Check]:
    return [SCHEMA, *_SCIENTIFIC.get(step.removeprefix("subtype_assets.steps."), [])]
