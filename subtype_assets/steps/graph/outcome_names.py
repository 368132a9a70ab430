"""Telling which columns hold outcomes, so that the lineage shows when one precedes the labels."""

import re
from collections.abc import Collection

OUTCOME = "outcome"

# A cohort declares some outcomes, and its clinical table usually holds more.
_OUTCOME_WORD = re.compile(
    "os|pfs|dfs|rfs|efs|pfi|dfi|dss|dmfs|ttp|cnsr|cens(or|ored)?|events?|deaths?|dead|died|"
    "deceased|vital|surv(ival)?|recurre(nce|d)|relapse|progress(ion|ed)|followup|futime|fustat|"
    "response|bc?or"
)


def is_outcome_name(column: str, declared: Collection[str]) -> bool:
    """Whether a column is a declared outcome, or has a word in its name that outcomes have."""
    name = column.lower()
    words = re.findall(r"[a-z]+", re.sub(r"follow[\W_]up", "followup", name))
    is_declared = name in {known.lower() for known in declared}
    return is_declared or any(map(_OUTCOME_WORD.fullmatch, words))


def names_in(condition: str) -> list[str]:
    """Every word of a SQL condition that could be a column."""
    tokens = re.findall(r"""'(?:[^']|'')*'|"((?:[^"]|"")+)"|([^\W\d]\w*)""", condition)
    return sorted({quoted.replace('""', '"') or bare for quoted, bare in tokens} - {""})
