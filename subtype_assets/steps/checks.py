"""Checks on a step's result. The scientific ones warn of what the report says, and stop nothing."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pandas import DataFrame

Read = Callable[[str], "DataFrame"]

_ALPHA = 0.05


class Check(NamedTuple):
    """`faults` is given an artefact's summary and a reader of its tables. It names no patient."""

    name: str
    description: str
    faults: Callable[[dict[str, Any], Read], list[str]]


def _verdict(summary: dict[str, Any], read: Read) -> list[str]:
    found = read("structure")["verdict"][0]
    return [f"The verdict is {found}: see the report."] if found != "subtypes" else []


def _batch(summary: dict[str, Any], read: Read) -> list[str]:
    found = read("structure").query("verdict == 'follows_batch'")
    return [f"The groups follow {factor}." for factor in found["batch_factor"]]


def _confounding(summary: dict[str, Any], read: Read) -> list[str]:
    return [f"These cannot be told apart: {names}." for names in summary.get("confounded", [])]


def _samples(summary: dict[str, Any], read: Read) -> list[str]:
    counts = read("sample_checks").groupby(["cohort", "check", "outcome"])["sample"].nunique()
    return [
        f"{cohort}, {check}: {n:,} {outcome}." for (cohort, check, outcome), n in counts.items()
    ]


def _hazards(summary: dict[str, Any], read: Read) -> list[str]:
    tests = read("survival_tests")
    if tests.empty:
        return []
    failed = tests[(tests["test"] == "proportional_hazards") & (tests["fdr"] < _ALPHA)]
    return [
        f"{row.endpoint}: the hazard ratio of {row.term} changes over time (FDR {row.fdr:.2g})."
        for row in failed.itertuples()
    ]


def _losses(summary: dict[str, Any], read: Read) -> list[str]:
    return [f"{loss}." for loss in summary.get("losses", [])]


SCHEMA = Check("schema", "Every table meets its schema before it is stored.", lambda *_: [])

_HAZARDS = Check("proportional_hazards", "No hazard ratio is shown to change over time.", _hazards)
_SCIENTIFIC = {
    "studies/structure": [
        Check("verdict", "A gap in the data shows that there are subtypes.", _verdict),
        Check("batch", "The groups do not follow batch.", _batch),
    ],
    "studies/batch_report": [Check("batch", "No two factors are confounded.", _confounding)],
    "studies/sample_checks": [Check("samples", "No sample is flagged or left out.", _samples)],
    "studies/survival": [_HAZARDS],
    "studies/validation/*": [_HAZARDS],
    "cohorts/version": [
        Check("sudden_change", "No count fell by over a tenth since the last version.", _losses)
    ],
}


def checks_of(key: str) -> list[Check]:
    kind, _, artefact = key.split("/", 2)
    matched = (found for p, found in _SCIENTIFIC.items() if fnmatchcase(f"{kind}/{artefact}", p))
    return [SCHEMA, *next(matched, [])]
