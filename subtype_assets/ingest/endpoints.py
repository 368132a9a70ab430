"""Times to events, in days, from however a table records them."""

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, each, level_key, require_numbers
from subtype_assets.specs.cohort_blocks import Endpoint

DAYS = {"days": 1.0, "months": 30.4375, "years": 365.25}

_EVENT_WORDS = (
    "dead", "deceased", "died", "death", "event", "progressed", "progression", "recurred",
    "recurrence", "relapse", "relapsed", "recurred/progressed",
)  # fmt: skip
_CENSORED_WORDS = ("alive", "living", "censored", "diseasefree", "disease free", "no event")
_FLAGS = {"1.0": True, "yes": True, "y": True, "0.0": False, "no": False, "n": False}


def event_flags(status: pd.Series, is_censoring: bool = False) -> pd.Series:
    """1 for an event and 0 for none; NaN where the value is missing or does not say."""

    def flag(text: str) -> bool | None:
        key = level_key(text)
        if key in _EVENT_WORDS or key in _CENSORED_WORDS:
            return key in _EVENT_WORDS
        if key in _FLAGS:
            return _FLAGS[key] != is_censoring
        # ADaM numbers the reasons for censoring from 1.
        return False if is_censoring and text.isdigit() else None

    return pd.Series(each(as_text(status), flag, float), status.index)


def to_endpoint(endpoint: Endpoint, time: pd.Series, status: pd.Series, where: str) -> pd.DataFrame:
    """`time_days` and `is_event`, the second as a float, both missing where the table is."""
    days = require_numbers(time, where) * DAYS[endpoint.unit]
    if endpoint.event_value:
        keys = {level_key(value) for value in endpoint.event_value}
        flags = pd.Series(
            each(as_text(status), lambda t: level_key(t) in keys, float), status.index
        )
        if not flags.any():
            raise InputError(
                f'{where}: no cell of column "{status.name}" holds the `event_value`. '
                "Check its spelling."
            )
    else:
        flags = event_flags(status, endpoint.censored is not None)
    if unclear := int((flags.isna() & status.notna()).sum()):
        raise InputError(
            f'{where}: column "{status.name}" has {unclear} values other than 0 and 1. '
            "Declare which value means an event, with `event` and `event_value`."
        )
    return pd.DataFrame({"time_days": days, "is_event": flags})
