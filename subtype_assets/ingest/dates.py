"""Dates in the usual spellings. Whether 03/04/2020 is in March or April is never guessed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Literal

import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import as_text, each

Order = Literal["day_first", "month_first", "year_first"]

_PLACES: dict[Order, str] = {"day_first": "dmy", "month_first": "mdy", "year_first": "ymd"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(r"[T ,]+\d{1,2}:\d\d.*")
_EXCEL_ZERO = date(1899, 12, 30).toordinal()


def is_dates(column: pd.Series, serials: bool = False) -> bool:
    """Whether most cells are dates. With `serials`, a spreadsheet's day numbers count as such."""
    texts = as_text(column).dropna().unique()[:50]
    found = [t for t in texts if serials or not re.fullmatch(r"\d{5}(\.\d+)?", t)]
    return sum(any(_day(t, order) for order in _PLACES) for t in found) > len(texts) / 2


def to_days(columns: Sequence[pd.Series], order: Order | None, where: str) -> list[pd.Series]:
    """Dates as day numbers."""
    order = order or find_order(columns, where) or "year_first"
    found = []
    for column in map(as_text, columns):
        days = pd.Series(each(column, lambda text: _day(text, order), float), column.index)
        if wrong := int((days.isna() & column.notna()).sum()):
            raise Question(
                f'{where}: column "{column.name}" has {wrong} cells that are not whole dates. '
                "Correct them, check `dates`, or make them missing with `recode` (--missing).",
                "missing",
                column[days.isna()].dropna().unique()[:10],
            )
        found.append(days)
    return found


def find_order(columns: Sequence[pd.Series], where: str) -> Order | None:
    """The one order in which all the cells are dates; None if the order makes no difference."""
    texts = sorted({text for column in columns for text in as_text(column).dropna().unique()})
    readings = {order: [_day(text, order) for text in texts] for order in _PLACES}
    is_open = [len(set(days)) > 1 for days in zip(*readings.values(), strict=True)]
    if not any(is_open):
        return None
    fitting = [
        order
        for order, days in readings.items()
        if all(day or not doubt for day, doubt in zip(days, is_open, strict=True))
    ]
    names = " and ".join(f'"{column.name}"' for column in columns)
    if not fitting:
        raise InputError(
            f"{where}: no one order of day and month fits all the dates in {names}. "
            "Write them as 2024-12-31."
        )
    if any(readings[order] != readings[fitting[0]] for order in fitting):
        raise Question(
            f"{where}: the dates in {names} can be read as {' or '.join(fitting)}. "
            "Say which with `dates` (--dates).",
            "dates",
            fitting,
        )
    return fitting[0]


def _day(text: str, order: Order) -> int | None:
    if re.fullmatch(r"[1-6]\d{4}(\.\d+)?", text):
        return _EXCEL_ZERO + int(float(text))
    text = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", _CLOCK.sub("", text))
    parts = re.findall(r"[0-9]+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text.lower()))
    if len(parts) != 3 or re.search(r"[<>?~]", text):
        return None
    places = _PLACES[order]
    if len(parts[0]) == 4 and parts[0].isdigit():
        places = "ymd"
    elif parts[0].isalpha() or parts[1].isalpha():
        places = "mdy" if parts[0].isalpha() else "dmy"
    day, month, year = (parts[places.index(place)] for place in "dmy")
    with suppress(ValueError):
        if len(day) <= 2 and len(year) in (2, 4) and (month.isalpha() or len(month) <= 2):
            number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
            century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
            return date(century + int(year), number, int(day)).toordinal()
    return None
