"""Times to events in days, and responses, from however a table records them."""

from functools import reduce

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, each, level_key, require_column, require_numbers
from subtype_assets.ingest.dates import is_dates, to_days
from subtype_assets.ingest.words import SAYS_EVENT, fate
from subtype_assets.specs.cohort_blocks import Endpoint
from subtype_assets.units import DAYS

FLAGS = {"1.0": True, "yes": True, "y": True, "0.0": False, "no": False, "n": False}


def event_flag(text: str, is_censoring: bool = False) -> bool | None:
    """Whether a status says that the event happened, if it says. Its words outrank its code."""
    if (said := SAYS_EVENT.get(fate(text))) is not None:
        return said
    if (key := level_key(text)) in FLAGS:
        return FLAGS[key] != is_censoring
    # ADaM numbers the reasons for censoring from 1.
    return False if is_censoring and text.isdigit() else None


def to_endpoint(endpoint: Endpoint, table: pd.DataFrame, where: str) -> pd.DataFrame:
    """`time_days`, `is_event`, `is_competing` and `entry_days` as the table has them.

    All are floats, and missing where the table is.
    """
    days, events = read_days(endpoint, table, where), read_events(endpoint, table, where)
    entry = _days(endpoint, [endpoint.entry], table, where) if endpoint.entry else 0.0
    competing = _is_among(table[require_column(table, endpoint.status, where)], endpoint.competing)
    columns = {"time_days": days, "is_event": events, "is_competing": competing.astype(float)}
    return pd.DataFrame(columns | {"entry_days": entry})


def in_window(
    endpoint: Endpoint, times: pd.DataFrame, table: pd.DataFrame, where: str
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Complete rows, cut to the time between landmark and cut-off; and counts of what that did."""
    counts = {}
    times = times.assign(entry_days=times["entry_days"].clip(lower=0))

    def keep(is_kept: pd.Series, others: str) -> pd.DataFrame:
        counts[others] = int((~is_kept).sum())
        return times[is_kept]

    if endpoint.cutoff:
        columns = [endpoint.start or "", *(endpoint.times if endpoint.end else [])]
        dates = [table[require_column(table, name, where)] for name in columns]
        left = endpoint.cutoff.toordinal() - to_days(dates, endpoint.dates, where)[0]
        left = left[times.index]
        times = keep(left >= 0, "not started by the cut-off, left out")
        is_late = times["time_days"] > left[times.index]
        counts["censored at the cut-off"] = int(is_late.sum())
        times = times.assign(
            time_days=times["time_days"].mask(is_late, left),
            is_event=times["is_event"].mask(is_late, 0),
            is_competing=times["is_competing"].mask(is_late, 0),
        )
    is_followed = (times["entry_days"] == 0) | (times["entry_days"] < times["time_days"])
    times = keep(is_followed, "not followed past their entry, left out")
    if landmark := landmark_days(endpoint):
        times = keep(times["time_days"] > landmark, "not followed past the landmark, left out")
        times = times.assign(
            time_days=times["time_days"] - landmark,
            entry_days=(times["entry_days"] - landmark).clip(lower=0),
        )
    return times, counts


def landmark_days(endpoint: Endpoint) -> float:
    return (endpoint.landmark or 0) * DAYS[endpoint.unit or "days"]


def read_responses(endpoint: Endpoint, table: pd.DataFrame, where: str) -> pd.Series:
    """1 or 0, and missing for a patient who is left out."""
    cells = as_text(table[require_column(table, endpoint.status, where)])
    responded, place = _is_among(cells, endpoint.responders), f'{where}: column "{cells.name}"'
    if not responded.any():
        raise InputError(f"{place}: no cell holds one of the `responders`. Check their spelling.")
    is_other = cells.notna() & ~responded & ~_is_among(cells, endpoint.non_responders)
    if endpoint.non_responders and is_other.any():
        raise InputError(
            f"{place} has {is_other.sum()} values that are under neither `responders` nor "
            "`non_responders`. List them, or make them missing with `recode`."
        )
    return responded.astype(float).mask(cells.isna() & (endpoint.blank == "left_out"))


def _is_among(column: pd.Series, values: list[str]) -> pd.Series:
    keys = {*map(level_key, values)}
    found = each(as_text(column), lambda text: level_key(text) in keys, float)
    return pd.Series(found == 1, column.index)


def read_days(endpoint: Endpoint, table: pd.DataFrame, where: str) -> pd.Series:
    return _days(endpoint, endpoint.times, table, where)


def _days(endpoint: Endpoint, names: list[str], table: pd.DataFrame, where: str) -> pd.Series:
    """From the start to the first of these columns that is not missing."""
    columns = [table[require_column(table, name, where)] for name in names]
    if endpoint.end:
        every = [endpoint.start or "", *endpoint.times, *filter(None, [endpoint.entry])]
        dates = [table[require_column(table, name, where)] for name in every]
        days = dict(zip(every, to_days(dates, endpoint.dates, where), strict=True))
        return reduce(pd.Series.fillna, [days[name] for name in names]) - days[every[0]]
    for column in filter(is_dates, columns):
        raise InputError(
            f'{where}: column "{column.name}" holds dates, and `time` takes durations. '
            "Give `start` and `end`."
        )
    numbers = (require_numbers(column, where) for column in columns)
    return reduce(pd.Series.fillna, numbers) * DAYS[str(endpoint.unit)]


def read_events(endpoint: Endpoint, table: pd.DataFrame, where: str) -> pd.Series:
    status = as_text(table[require_column(table, endpoint.status, where)])
    if endpoint.status in endpoint.times[:-1]:  # Only those who had the event have its date.
        return status.notna().astype(float)
    events, others = ({*map(level_key, v)} for v in (endpoint.event_value, endpoint.censored_value))
    competing = {*map(level_key, endpoint.competing)}

    def flag(text: str) -> bool | None:
        if (key := level_key(text)) in competing:
            return False
        if not events:
            return event_flag(text, endpoint.censored is not None)
        return key in events if not others or key in events | others else None

    flags = pd.Series(each(status, flag, float), status.index)
    place = f'{where}: column "{status.name}"'
    if events and not flags.any():
        raise InputError(f"{place}: no cell holds the `event_value`. Check its spelling.")
    if unclear := int((flags.isna() & status.notna()).sum()):
        known = "those of `event_value` and `censored_value`" if events else "0 and 1"
        raise InputError(
            f"{place} has {unclear} values other than {known}. Declare what they mean, with "
            "`event`, `event_value` and `censored_value`. An event that rules this one out, such "
            "as death before a relapse, is not censoring: list it under `competing`."
        )
    if competing and not events and not flags.any():
        raise InputError(f"{place} has no event beside the `competing`. Give `event_value`.")
    if endpoint.censored and not flags.any() and status.nunique() > 1:
        raise InputError(
            f"{place} has several values but no 0, which under `censored` is the event. Declare "
            "which value means an event, with `event` and `event_value`."
        )
    return flags
