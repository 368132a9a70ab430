"""Whether the rest of a table bears an endpoint out.

`subtype add` asks about what these checks find. A run refuses a contradiction, and warns of what
is merely unusual.
"""

import re

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, each, find_column, level_key
from subtype_assets.ingest.endpoints import FLAGS, event_flag
from subtype_assets.ingest.headings import heading
from subtype_assets.ingest.words import ALIVE, DEAD, fate
from subtype_assets.specs.cohort_blocks import Endpoint
from subtype_assets.units import DAYS

SURE = 2.3  # standard errors: one chance in a hundred

_OF_DEATH = re.compile(r"death|dead|died|deceased|mortality|(\b|_)(dod(\b|_)|dth)", re.IGNORECASE)
_NOT_OF_DEATH = re.compile(r"cens|cnsr|free|alive|other|non|hardy|famil|[=:]", re.IGNORECASE)
_ONLY_THE_DEAD = re.compile(r"date|dt\b|dod|cause|day|month|year|age", re.IGNORECASE)


def check_endpoint(
    name: str, endpoint: Endpoint, times: pd.DataFrame, table: pd.DataFrame, where: str
) -> list[str]:
    """Refuse what cannot be true, and give a warning for each thing that is unusual."""
    days, events = times["time_days"], times["is_event"]
    # A competing event, often a death, says nothing of which other value is the event.
    events = events.mask(times["is_competing"] == 1) if endpoint.competing else events
    ends = times["is_event"] + times["is_competing"]
    place = f'{where}: the endpoint "{name}"'
    if problem := impossible_times(endpoint, days) or one_sided_times(days, ends):
        raise InputError(f"{place} {problem}")
    is_early = days < times["entry_days"]
    if endpoint.entry and is_early.sum() > max(2, days.count() / 20):
        raise InputError(
            f"{place} ends before its `entry` for {is_early.sum():,} patients. Both must count "
            "from the same start, such as diagnosis, and in the same unit."
        )
    accepted = {column.lower() for column in endpoint.despite}
    for column in contradicting(name, endpoint, events, table):
        if column.lower() not in accepted:
            raise InputError(
                f'{place} has its events among the living, according to column "{column}". '
                "Correct `event_value`; or if it is right, list that column under `despite`."
            )
    doubts = [unusual_times(endpoint, days), _unnamed_values(endpoint, events, table)]
    if events.notna().any() and not events.any():
        doubts.append("has no event.")
    if events_come_later(days, events):
        doubts.append("has its events later than its censoring. Check which value is the event.")
    if name == "os":
        for column, is_dead in witnesses(table, endpoint).items():
            if count := int(((is_dead == 1) & (events == 0)).sum()):
                doubts.append(f'censors {count:,} patients who are dead by column "{column}".')
    if count := int((times["entry_days"].isna() & days.notna()).sum()):
        doubts.append(f"leaves out {count:,} patients without an `entry`. From the start is 0.")
    if endpoint.competing and not times["is_competing"].any():
        doubts.append("has none of the `competing` values. Check their spelling.")
    if count := int((days < 0).sum()):
        doubts.append(f"leaves out {count:,} patients whose time is negative.")
    return [f'The endpoint "{name}" {doubt}' for doubt in doubts if doubt]


def impossible_times(endpoint: Endpoint, days: pd.Series) -> str | None:
    written = (days / DAYS[endpoint.unit or "days"]).dropna()
    if len(written) >= 5 and written.between(1950, 2050).all() and not endpoint.end:
        return "has calendar years for times. Name the column of follow-up."
    if days.max() > 120 * DAYS["years"]:
        return "has follow-up of over 120 years. Check its column, its unit and codes such as 9999."
    if endpoint.end and (days < 0).sum() > days.count() / 2:
        return "ends before it starts. Check `start` and `end`."
    return None


def unusual_times(endpoint: Endpoint, days: pd.Series) -> str | None:
    if days.max() > 50 * DAYS["years"]:
        return "has follow-up of over 50 years. Check its unit, and codes such as 999."
    longest = days.max() / DAYS[endpoint.unit or "days"]
    if endpoint.time and longest in (999, 9999) and (days == days.max()).sum() > 1:
        return (
            f"has several times of {longest:.0f}. If that means unknown, `recode` it as missing "
            f"(--missing COLUMN={longest:.0f})."
        )
    is_fractions = (days.dropna() % 1 > 0).mean() > 0.5
    if (
        endpoint.unit == "days"
        and days.count() >= 10
        and days.max() <= (31, 300)[int(is_fractions)]
    ):
        return f"follows nobody for more than {np.ceil(days.max()):.0f} days. Check its unit."
    return None


def one_sided_times(days: pd.Series, events: pd.Series) -> str | None:
    """A time that only the dead have, or only the living, would bias every estimate.

    So would a status that is left blank for the living.
    """
    blank = int((days[events.isna()] > 0).sum())
    if events.eq(1).any() and not events.eq(0).any() and blank >= max(3, days.count() / 10):
        return (
            f"censors nobody, and has a time but no status for {blank:,} patients. If a blank "
            "means no event, write 0 there. If it means unknown, clear their times too."
        )
    has_time = [(days[events == flag] > 0) for flag in (0, 1)]
    for flag, who in enumerate(("without the event", "with the event")):
        these, others = has_time[flag], has_time[1 - flag]
        if len(these) >= 3 and these.mean() < 0.3 and others.mean() > 0.7:
            return (
                f"has no time for {int((~these).sum()):,} of the {len(these):,} patients {who}. "
                "If their times are in another column, list both under `time` or `end` "
                "(--endpoint NAME=FIRST+SECOND,STATUS)."
            )
    return None


def lateness(days: pd.Series, events: pd.Series) -> tuple[float, float]:
    """The chance that an event comes later than a censoring, and its distance from a half in
    standard errors. Events usually come earlier, since they cut follow-up short."""
    is_known = days.notna() & events.notna()
    ranks, is_event = days[is_known].rank(), events[is_known] == 1
    had, others = int(is_event.sum()), int((~is_event).sum())
    if not had or not others:
        return 0.5, 0.0
    chance = (ranks[is_event].mean() - (had + 1) / 2) / others
    return chance, (chance - 0.5) / np.sqrt((had + others + 1) / (12 * had * others))


def events_come_later(days: pd.Series, events: pd.Series, errors: float = 3.1) -> bool:
    chance, distance = lateness(days, events)
    return chance > 0.65 and distance > errors


def contradicting(
    name: str, endpoint: Endpoint, events: pd.Series, table: pd.DataFrame
) -> list[str]:
    """The columns by which the dead had far fewer events than the living."""
    if not any(heading(text).endpoint for text in (name, endpoint.status, *endpoint.times)):
        return []  # The event may be a good one, such as a response.
    return [c for c, dead in witnesses(table, endpoint).items() if agreement(dead, events) < 0]


def agreement(is_dead: pd.Series, events: pd.Series) -> int:
    """1 if the dead clearly had the events, -1 if the living did, and otherwise 0."""
    pairs = pd.DataFrame({"dead": is_dead, "event": events}).dropna()
    if pairs.nunique().min() < 2:
        return 0
    living, dead = pairs.groupby("dead")["event"].mean()
    correlation = abs(pairs["dead"].corr(pairs["event"]))
    if correlation * np.sqrt(len(pairs)) < SURE and (correlation < 0.99 or len(pairs) < 4):
        return 0
    return -1 if dead < living / 3 else int(1 - dead < (1 - living) / 3)


def witnesses(table: pd.DataFrame, endpoint: Endpoint) -> dict[str, pd.Series]:
    """What each column that tells of death says: 1 for the dead, and 0 for the others."""
    status = find_column(table, endpoint.status)
    only_time = find_column(table, *endpoint.times) if len(endpoint.times) == 1 else None
    found = {}
    for name, column in table.items():
        said = _in_words(column)
        if said is None and name not in (status, only_time):
            said = _by_name(column)
        if said is not None:
            found[name] = pd.Series(said, table.index)
    return found


def _in_words(column: pd.Series) -> np.ndarray | None:
    legend = heading(str(column.name)).legend
    if (column.dtype == float and not legend) or column.nunique() > 12:
        return None
    fates = each(as_text(column), lambda text: fate(legend.get(text, text)))
    meanings = dict.fromkeys(DEAD, 1) | dict.fromkeys((*ALIVE, "no event"), 0)
    said = each(fates, meanings.get, float)
    return said if (said == 1).any() and (said >= 0).sum() > 0.8 * column.count() else None


def _by_name(column: pd.Series) -> np.ndarray | None:
    name = str(column.name)
    told = heading(name)
    is_of_life = told.is_inverse and told.happening and not told.words and not told.legend
    if not is_of_life and (not _OF_DEATH.search(name) or _NOT_OF_DEATH.search(name)):
        return None
    cells = as_text(column)
    flags = each(cells, lambda text: FLAGS.get(level_key(text)), float)
    if (flags >= 0).sum() == cells.count():
        return 1 - flags if is_of_life else flags
    is_filled = each(cells, _tells_of_a_death, bool)
    is_partial = _ONLY_THE_DEAD.search(name) and is_filled.mean() < 0.9
    return is_filled.astype(float) if is_partial and not is_of_life else None


def _tells_of_a_death(text: str) -> bool:
    is_blank = re.match(r"(?i)-|0$|no\b|no[nt]|9999?$", text)
    return not is_blank and fate(text) not in (*ALIVE, "no event")


def _unnamed_values(endpoint: Endpoint, events: pd.Series, table: pd.DataFrame) -> str | None:
    status = as_text(table[find_column(table, endpoint.status)])
    others = status[events == 0].unique()
    is_open = endpoint.event_value and not endpoint.censored_value and len(others) > 1
    if is_open and not all(event_flag(text) is False for text in others):
        return (
            f'takes {len(others)} values of "{endpoint.status}" as censored. List them under '
            "`censored_value` or `competing`, or make unknown ones missing with `recode`."
        )
    return None
