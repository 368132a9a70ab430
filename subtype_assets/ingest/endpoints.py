"""Times to events, in days, from however a table records them."""

from functools import reduce

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, each, level_key, require_column, require_numbers
from subtype_assets.ingest.dates import is_dates, to_days
from subtype_assets.ingest.words import SAYS_EVENT, fate
from subtype_assets.specs.cohort_blocks import Endpoint

DAYS = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}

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
    """`time_days` and `is_event`, the second as a float, both missing where the table is."""
    days = read_days(endpoint, table, where)
    return pd.DataFrame({"time_days": days, "is_event": read_events(endpoint, table, where)})


def read_days(endpoint: Endpoint, table: pd.DataFrame, where: str) -> pd.Series:
    columns = [table[require_column(table, name, where)] for name in endpoint.times]
    if endpoint.start:
        first = table[require_column(table, endpoint.start, where)]
        start, *ends = to_days([first, *columns], endpoint.dates, where)
        return reduce(pd.Series.fillna, ends) - start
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

    def flag(text: str) -> bool | None:
        if not events:
            return event_flag(text, endpoint.censored is not None)
        key = level_key(text)
        return key in events if not others or key in events | others else None

    flags = pd.Series(each(status, flag, float), status.index)
    place = f'{where}: column "{status.name}"'
    if events and not flags.any():
        raise InputError(f"{place}: no cell holds the `event_value`. Check its spelling.")
    if unclear := int((flags.isna() & status.notna()).sum()):
        known = "those of `event_value` and `censored_value`" if events else "0 and 1"
        raise InputError(
            f"{place} has {unclear} values other than {known}. Declare what they mean, with "
            "`event`, `event_value` and `censored_value`."
        )
    if endpoint.censored and not flags.any() and status.nunique() > 1:
        raise InputError(
            f"{place} has several values but no 0, which under `censored` is the event. Declare "
            "which value means an event, with `event` and `event_value`."
        )
    return flags
