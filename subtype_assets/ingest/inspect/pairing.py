"""Which columns may be an endpoint's time and status."""

import re
from dataclasses import dataclass

import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import as_text, could_be_number, find_column, require_column
from subtype_assets.ingest.dates import is_dates
from subtype_assets.ingest.endpoints import event_flag
from subtype_assets.ingest.headings import ENDPOINTS, heading
from subtype_assets.ingest.words import fate

UNNAMED = "survival"

_START = re.compile(
    r"(?i)diagnos|dx|surg|operat|resect|rand|enrol|entry|start|baseline|inclusion|index|trtsdt"
)
_GRAMMAR = (
    "--endpoint takes NAME=TIME,STATUS, such as os=futime,fustat. TIME may be FIRST+SECOND, for "
    "the first that is not missing, or the dates START..END."
)


@dataclass(frozen=True)
class EndpointColumns:
    """`is_optional` marks a guess that is not worth a question."""

    times: list[str]
    status: str
    start: str | None = None
    is_optional: bool = False


def named_pair(text: str, table: pd.DataFrame, where: str) -> EndpointColumns:
    """The TIME,STATUS of --endpoint. A column's own name may hold commas and plus signs."""
    splits = [(text[: comma.start()], text[comma.end() :]) for comma in re.finditer(",", text)]
    if not splits:
        raise InputError(_GRAMMAR)
    time, status = next((s for s in splits if find_column(table, s[1])), splits[0])
    start, _, ends = ("", "", time) if find_column(table, time) else time.rpartition("..")
    parts = [ends] if find_column(table, ends) else ends.split("+")
    times = [require_column(table, part, where) for part in parts]
    first = require_column(table, start, where) if start else None
    return EndpointColumns(times, require_column(table, status, where), first)


def find_pairs(
    table: pd.DataFrame, where: str, skipped: set[str]
) -> tuple[dict[str, EndpointColumns], list[str]]:
    """The pairs that names propose and values allow; and why other such columns have no pair."""
    times: dict[str | None, list[str]] = {}
    statuses: dict[str | None, list[str]] = {}
    unused = []
    for name, column in table.items():
        told = heading(name)
        if column.isna().all():
            continue
        if told.may_be_status and _holds_status(column):
            statuses.setdefault(told.endpoint, []).append(name)
        elif told.may_be_time and _holds_times(column):
            times.setdefault(told.endpoint, []).append(name)
        elif told.endpoint and (told.may_be_time or told.may_be_status):
            unused.append(f'"{name}" holds neither times nor a status')
    pairs = {}
    for kind in dict.fromkeys(("os", *ENDPOINTS)):
        if kind not in skipped and (pair := _pair(kind, times, statuses, table, where)):
            pairs[kind] = pair
    if "os" not in skipped and "os" not in pairs and None in statuses and "os" not in statuses:
        lone = [kind for kind in times if kind and kind not in statuses]
        only = None if None in times or len(lone) != 1 else lone[0]
        if not pairs and not skipped and (time := _one_time(times.get(only, []), table, where)):
            pairs[only or UNNAMED] = EndpointColumns([time], statuses[None][0])
    for kind in sorted(filter(None, {*times, *statuses} - {*pairs, *skipped})):
        if kind in statuses:
            unused.append(f'"{statuses[kind][0]}" has no usable time column')
        else:
            unused.append(f'"{times[kind][0]}" has no status column')
    if not pairs and not skipped and not unused:
        unused += [f'"{name}" has no usable time column' for name in statuses.get(None, [])[:1]]
    return pairs, unused


def find_start(name: str, pair: EndpointColumns, table: pd.DataFrame, where: str) -> str:
    """The date from which an endpoint's dates are counted."""
    others = [column for column in table if column not in pair.times and _START.search(column)]
    starts = [column for column in others if is_dates(table[column], _is_dated(column))]
    if len(starts) == 1:
        return starts[0]
    rest = f"..{'+'.join(pair.times)},{pair.status}"
    raise Question(
        f'{where}: "{pair.times[0]}" holds dates. Say from which date "{name}" is counted: '
        f'--endpoint "{name}={" or ".join(starts) or "START"}{rest}".',
        "endpoint",
        [start + rest for start in starts],
        f"{name}=",
    )


def holds_dates(column: pd.Series) -> bool:
    is_beyond_follow_up = column.dtype == float and column.min() > 20_000
    return is_dates(column, is_beyond_follow_up or _is_dated(str(column.name)))


def _is_dated(name: str) -> bool:
    return bool(re.search(r"(?i)date|dt\b|dod", name))


def _pair(
    kind: str,
    times: dict[str | None, list[str]],
    statuses: dict[str | None, list[str]],
    table: pd.DataFrame,
    where: str,
) -> EndpointColumns | None:
    own = [name for name in times.get(kind, []) if not heading(name).happening]
    until = [name for name in times.get(kind, []) if heading(name).happening]
    general = times.get(None, [])
    followed = [name for name in general if "followup" in heading(name).words]
    named = sorted(statuses.get(kind, []), key=lambda name: bool(heading(name).happening))
    if kind == "os" and not named and (own or until):
        named = [name for name in statuses.get(None, []) if not _tells_of_relapse(table[name])]
    is_optional = kind != "os" and not (own and named and not heading(named[0]).happening)
    if own and named:
        return EndpointColumns(
            [_one_time(own, table, where) or own[0]], named[0], None, is_optional
        )
    if until:
        # Only those who had the event have a time to it. The others have their last contact.
        first = min(until, key=lambda name: holds_dates(table[name]))
        kinds = {
            name: (holds_dates(table[name]), heading(name).unit) for name in (first, *followed)
        }
        last = [name for name in followed if kinds[name] == kinds[first]]
        is_whole = named and table[first].count() >= table[named[0]].count()
        if named and (last or is_whole or not general):
            return EndpointColumns([first, *last * (not is_whole)], named[0], None, is_optional)
        if last and kind == "os" and table[first].isna().any():
            return EndpointColumns([first, *last], first)
    if kind == "os" and named and (time := _one_time(general, table, where)):
        return EndpointColumns([time], named[0])
    return None


def _one_time(names: list[str], table: pd.DataFrame, where: str) -> str | None:
    """Several columns may give one time in several units. If they differ, the user must choose."""
    names = [name for name in names if heading(name).words or heading(name).endpoint] or names
    names = [name for name in names if not holds_dates(table[name])] or names
    if len(names) < 2:
        return next(iter(names), None)
    numbers = table[names].apply(pd.to_numeric, errors="coerce")
    if not (numbers.corr(method="spearman").to_numpy() > 0.99).all():
        raise Question(
            f"{where}: the time could be in {' or '.join(names)}. Say which with --endpoint "
            "NAME=TIME,STATUS.",
            "endpoint",
        )
    return max(names, key=lambda n: (numbers[n].count(), bool(heading(n).unit), numbers[n].max()))


def _holds_status(column: pd.Series) -> bool:
    levels, told = as_text(column).dropna().unique(), heading(str(column.name))
    if column.dtype == float:
        is_named = told.words or told.happening
        return (
            len(levels) <= (6 if is_named else 3)
            and column.dropna().isin(range(-9, 1000)).all()
            and (bool(is_named) or column.min() <= 1)
        )
    is_worded = any(fate(level) or event_flag(level) is not None for level in levels)
    return len(levels) <= 8 and (is_worded or bool(told.endpoint and told.words))


def _holds_times(column: pd.Series) -> bool:
    if holds_dates(column):
        return True
    told = heading(str(column.name))
    if told.words & {"date", "dt"}:
        return False
    if column.dtype == float:  # "Years" alone is as often an age.
        return bool(told.words or told.endpoint or told.unit != "years" or column.min() < 5)
    return column.dropna().map(could_be_number).mean() > 0.4


def _tells_of_relapse(column: pd.Series) -> bool:
    return any(re.search("(?i)progress|recur|relaps", level) for level in as_text(column).dropna())
