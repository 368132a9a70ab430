"""Telling which columns hold outcomes, so that the lineage shows when one precedes the labels."""

import re
from collections.abc import Collection

OUTCOME = "outcome"
UNKNOWN_ORIGIN = "unknown_origin"  # labels from a file, which anything may have shaped

# A cohort declares some outcomes, and its clinical table usually holds more.
_OUTCOME_WORD = re.compile(
    "(os|pfs|dfs|rfs|efs|pfi|dfi|dss|dmfs|ttp)(time|days|months|years|status|event)?|cnsr|"
    "cens(or|ored)?|events?|deaths?|dead|died|deceased|dth[a-z]*|vital(status)?|alive|mortality|"
    "surv(ival)?|recurre(nce|d)|relapsed?|progress(ion|ed)|followup|futime|fustat|outcome|"
    "resp|respon(se|ders?|ded)|bc?or|pcr|recist|aval|lastcontact|tumou?rstatus"
)
_TWO_WORDS = re.compile(r"(follow|last|tumou?r)[\W_](up|contact|status)")


def is_outcome_name(column: str, declared: Collection[str]) -> bool:
    """Whether a column is a declared outcome, or has a word in its name that outcomes have."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", column).lower()
    words = re.findall(r"[a-z]+", _TWO_WORDS.sub(r"\1\2", spaced))
    is_declared = column.lower() in {known.lower() for known in declared}
    return is_declared or any(map(_OUTCOME_WORD.fullmatch, words))


def names_in(condition: str) -> list[str]:
    """Every word of a SQL condition that could be a column."""
    tokens = re.findall(r"""'(?:[^']|'')*'|"((?:[^"]|"")+)"|([^\W\d]\w*)""", condition)
    return sorted({quoted.replace('""', '"') or bare for quoted, bare in tokens} - {""})
