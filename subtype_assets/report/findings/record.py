"""One claim as a record, the table of them, and the lines in which they are printed."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from enum import StrEnum
from typing import Any, Literal, get_args

import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.store.tables import COUNT, NUMBER, SHARE, TEXT, Table, one_of

Answer = Literal["yes", "partly", "no", "not_shown", "not_testable", "described"]


class Topic(StrEnum):
    """What the first screen answers, in order."""

    PLAN = "Was the locked plan followed?"
    STRUCTURE = "Are there subtypes?"
    CLASSES = "Can the classes be called from the measurements?"
    SIGNATURE = "Is there a signature?"
    MARKS = "What marks each?"
    OUTCOME = "Do they matter for outcome?"
    TREATMENT = "Do they predict benefit from treatment?"
    ELSEWHERE = "Did that hold elsewhere?"
    SAMPLES = "Did any samples fail their checks?"
    WARNINGS = "Is anything unusual in the data?"
    CHANGE = "What changed since last time?"


@dataclass(frozen=True)
class Finding:
    """A claim in plain words, with the figures on which it rests.

    Attributes
    ----------
    claim
        Its kind, such as `survival` or `interaction`.
    answer
        `no` needs evidence against the claim; a test that fails gives `not_shown`. What is only
        `described` was not put to a test that could confirm it.
    subtype
        The one group on whose line it is printed.
    groups
        Those that were compared.
    population
        `discovery`, `pooled` or a cohort, as in the column `cohort` of the other tables.
    model, test
        As `hazard_ratios` and `survival_tests` name them, where they hold its figures.
    """

    question: Topic
    claim: str
    text: str
    answer: Answer = "described"
    _: KW_ONLY
    subtype: str | None = None
    groups: Sequence[str] = ()
    population: str | None = None
    endpoint: str | None = None
    model: str | None = None
    test: str | None = None
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    p_value: float | None = None
    patients: int | None = None
    events: int | None = None
    evidence: str | None = None


def answer_to(p_value: float) -> Answer:
    return "not_testable" if pd.isna(p_value) else "yes" if p_value < ALPHA else "not_shown"


FINDINGS = Table(
    "findings",
    "A claim of the study in plain words, with its groups, population, model, test and evidence.",
    {"position": COUNT, "question": one_of(*map(str, Topic)), "claim": TEXT}
    | {"answer": one_of(*get_args(Answer)), "text": TEXT}
    | dict.fromkeys(("subtype", "groups", "population", "endpoint", "model", "test"), TEXT.optional)
    | dict.fromkeys(("estimate", "lower", "upper"), NUMBER.optional)
    | {"p_value": SHARE.optional, "patients": COUNT.optional, "events": COUNT.optional}
    | {"evidence": TEXT.optional},
    key=("position",),
)


def as_table(findings: Iterable[Finding], groups: Sequence[str]) -> pd.DataFrame:
    """Rows of FINDINGS, in the order of reading: by question, and each group's after the rest."""

    places = {group: at for at, group in enumerate([None, *groups])}

    def place(found: Finding) -> tuple[int, int]:
        return list(Topic).index(found.question), places.get(found.subtype, len(places))

    rows: list[dict[str, Any]] = [
        asdict(found)
        | {"position": position, "question": str(found.question)}
        | {"groups": ", ".join(found.groups) or None}
        for position, found in enumerate(sorted(findings, key=place), 1)
    ]
    return pd.DataFrame(rows, columns=list(FINDINGS.columns))


def lines_of(findings: pd.DataFrame) -> dict[str, list[tuple[str | None, str]]]:
    """For each question its lines, as group and text.

    An answer, a group and the calls each open a line. What else is described continues one.
    """
    lines: dict[str, list[tuple[str | None, str]]] = {}
    for row in findings.to_dict("records"):
        own = lines.setdefault(row["question"], [])
        group = None if pd.isna(row["subtype"]) else row["subtype"]
        if own and own[-1][0] == group and row["answer"] == "described" and row["claim"] != "calls":
            own[-1] = group, f"{own[-1][1]} {row['text']}"
        else:
            own.append((group, row["text"]))
    return lines


def plain_lines(findings: pd.DataFrame) -> list[dict[str, Any]]:
    """The same as text, for the ledger, whose readers open no table."""
    return [
        {"question": question, "answer": [f"{g}: {text}" if g else text for g, text in lines]}
        for question, lines in lines_of(findings).items()
    ]
