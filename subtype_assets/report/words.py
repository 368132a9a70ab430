"""Numbers and lists as they are written in sentences and tables."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from subtype_assets.units import DAYS

DAYS_PER_MONTH = DAYS["months"]

EVIDENCE = {
    "blind": "no outcome was used to form the groups",
    "independent": "none of these patients was used in discovery",
    "cross_validated": "an outcome was used, so the procedure was refitted without the patients "
    "that it is judged on",
    "apparent": "judged on the patients whose outcomes shaped the groups, so too optimistic",
    "unverified": "labels from a file helped to form the groups, and outcomes may have shaped them",
}
_ENDPOINTS = {
    "os": "overall survival",
    "pfs": "progression-free survival",
    "pfi": "progression-free interval",
    "dfs": "disease-free survival",
    "dfi": "disease-free interval",
    "dss": "disease-specific survival",
    "css": "cancer-specific survival",
    "rfs": "recurrence-free survival",
    "efs": "event-free survival",
    "mfs": "metastasis-free survival",
    "dmfs": "distant metastasis-free survival",
    "ttp": "time to progression",
    "response": "response",
    "orr": "objective response",
    "pcr": "pathological complete response",
    "ttf": "time to treatment failure",
    "objective_response": "objective response",
    "clinical_benefit": "clinical benefit",
}
_COLLECTIONS = ("HALLMARK", "REACTOME", "KEGG", "GOBP", "GOMF", "GOCC", "BIOCARTA", "WP", "PID")
TESTS = {
    "logrank": "log-rank test",
    "logrank_permutation": "log-rank test by permutation",
    "gray": "Gray's test",
    "cmh": "Cochran-Mantel-Haenszel test",
    "cmh_permutation": "Cochran-Mantel-Haenszel test by permutation",
}
LEAST_PERMUTED = 1e-4  # 10,200 permutations give none below 1 / 10,201


def endpoint(name: str) -> str:
    """The usual abbreviations in words. Any other name is the user's own."""
    return _ENDPOINTS.get(name.lower(), f'the endpoint "{name}"')


def group(name: str, noun: str) -> str:
    """A group as the subject of a sentence. A subtype that a user calls "high" is no risk group."""
    return f"the {name}-risk group" if noun == "risk group" else name


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: Any) -> str:
    """Three significant digits for a float, and a dash for what is missing."""
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    if value and abs(value) < 0.001:
        return re.sub(r"e-0", "e-", f"{value:.1e}")
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def p_text(p_value: float, least: float = 1e-300) -> str:
    """A test that cannot tell values below `least` apart gives only that bound."""
    if pd.isna(p_value):
        return "p not estimable"
    if p_value < least:
        return f"p < {least:g}"
    rounded = float(f"{p_value:.2g}")
    return "p < 0.05" if p_value < rounded == 0.05 else f"p = {number(rounded)}"


def permuted_p_text(p_value: float) -> str:
    """For the permutation tests of survival."""
    return p_text(p_value, LEAST_PERMUTED)


def test_p_text(test: str, p_value: float) -> str:
    return permuted_p_text(p_value) if test.endswith("_permutation") else p_text(p_value)


def counted(patients: int, events: int, noun: str = "event") -> str:
    return f"{count(int(patients), 'patient')}, {count(int(events), noun)}"


def share_text(share: float, lower: float, upper: float) -> str:
    """A percentage, with its 95% interval if it has one."""
    if pd.isna(lower):
        return "–" if pd.isna(share) else f"{share:.1%}"
    return f"{share:.1%} ({100 * lower:.1f} to {100 * upper:.1f})"


def months(days: float) -> str:
    shown = f"{days / DAYS_PER_MONTH:.3g}"
    return f"{shown} month{'s' * (shown != '1')}"


def ratio_text(ratio: float, lower: float, upper: float) -> str:
    """An estimate with its 95% interval."""
    return "not estimable" if pd.isna(ratio) else f"{ratio:.2f} ({lower:.2f} to {upper:.2f})"


def median_text(median: float, lower: float, upper: float, unreached: str = "not reached") -> str:
    """A median in days with its 95% interval, in months."""
    days = (median, lower, upper)
    months = (unreached if pd.isna(day) else f"{day / DAYS_PER_MONTH:.1f}" for day in days)
    return "{} ({} to {})".format(*months)


def evidence_text(level: str) -> str:
    return f"Evidence: {level.replace('_', '-')} ({EVIDENCE[level]})."


def join(items: Iterable[Any], word: str = "and") -> str:
    *most, last = [str(item) for item in items] or [""]
    return f"{', '.join(most)} {word} {last}" if most else last


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def shorten(text: str, width: int = 40) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def set_titles(names: Iterable[str]) -> list[str]:
    """Gene sets' names with spaces, and without the collection's name if they all share it."""
    parts = [name.split("_") for name in names]
    is_shared = len({own[0] for own in parts}) == 1 and parts[0][0] in _COLLECTIONS
    return [" ".join(own[is_shared:] or own) for own in parts]


def file_name(*parts: Any) -> str:
    """Users' names as part of a figure's name, safe for any file system."""
    return "_".join(re.sub(r"[^\w-]+", "-", str(part)).strip("-")[:40] for part in parts)
