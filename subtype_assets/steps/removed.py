"""Withdrawn and erased patients, as the steps know them."""

from typing import Any

from subtype_assets.audit.people.removals import SCREEN
from subtype_assets.audit.people.tokens import Tokens
from subtype_assets.audit.people.withdrawn import has_withdrawn
from subtype_assets.store.objects import Matrix
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import TEXT, Table, one_of, redeclare

RECOGNISED = Table(
    "recognised",
    "The keyed hash of a removed patient, or their sample, known by values and not by id space.",
    {"kind": one_of("withdrawn", "erased"), "token": TEXT},
    is_view=False,
)


def screened(inputs: Inputs, kind: str, cohort: str | None = None) -> list[str]:
    """The tokens in the input removals/COHORT, or in all such inputs."""
    names = (name for name in inputs.under(SCREEN) if cohort in (name, None))
    tables = (inputs.frame(f"{SCREEN}/{name}", RECOGNISED) for name in names)
    return [token for table in tables for token in table["token"][table["kind"] == kind]]


def withdrawn_from(inputs: Inputs, cohort: str, known: list[str]) -> Tokens:
    """`known` are the tokens of those who left the cohort's own id space."""
    return Tokens(inputs.objects.layout, [*known, *screened(inputs, "withdrawn", cohort)])


def without_withdrawn(inputs: Inputs, withdrawn: dict[str, list[str]]) -> Result:
    """An artefact of a released study, less the rows of those who have withdrawn since."""
    tokens = {cohort: Tokens(inputs.objects.layout, own) for cohort, own in withdrawn.items()}
    written: dict[Table, Any] = {}
    for name, stored in inputs.artefacts["released"].tables.items():
        table = redeclare(name, stored)
        rows = inputs.frame("released", table)
        is_kept = ~has_withdrawn(rows, tokens)
        rows = rows[is_kept].reset_index(drop=True)
        values = inputs.matrix("released", table).values if stored.is_matrix else None
        written[table] = rows if values is None else Matrix(rows, values[is_kept])
    return Result(written)
