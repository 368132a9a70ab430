"""Follow-up to an event, and the grouping of patients that survival methods share."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, Bools, Floats, Ints


@dataclass(frozen=True, init=False, eq=False)
class Outcome:
    """Follow-up: one time, event flag and stratum per patient, none of them missing.

    Parameters
    ----------
    time
        To the event or to censoring, in any unit.
    event
        1 for the event, and 0 otherwise.
    strata
        Any values, which are held as integers. Tests and models compare patients within a stratum
        only; Kaplan-Meier estimates ignore strata.
    entry
        A patient is at risk only after this time. With 0 she is from the start, time 0 included.
    competing
        Whose follow-up ended in an event that rules out the one of interest. Tests and models of
        hazards take it for censoring, and so are cause-specific.

    Examples
    --------
    >>> follow_up = Outcome(time=[5, 8, 12, 20], event=[1, 0, 1, 1])
    >>> len(follow_up), follow_up.events
    (4, 3)
    """

    time: Floats
    event: Bools
    strata: Ints
    entry: Floats
    competing: Bools

    def __init__(
        self,
        time: ArrayLike,
        event: ArrayLike,
        strata: ArrayLike | None = None,
        entry: ArrayLike | None = None,
        competing: ArrayLike | None = None,
    ) -> None:
        times, events = np.asarray(time, dtype=np.float64), np.asarray(event, dtype=np.float64)
        codes = np.zeros(len(times), dtype=np.int64) if strata is None else _stratum_codes(strata)
        entries = np.zeros(len(times)) if entry is None else np.asarray(entry, dtype=np.float64)
        rivals = np.zeros(len(times), bool) if competing is None else np.asarray(competing, bool)
        if not len(times) == len(events) == len(codes) == len(entries) == len(rivals):
            raise InputError("Times, events and strata differ in length. Give one per patient.")
        if bad := np.count_nonzero(~np.isfinite(times) | (times < 0)):
            raise InputError(f"{bad} times are missing or negative. Leave those patients out.")
        if bad := np.count_nonzero((events != 0) & ((events != 1) | rivals)):
            raise InputError(f"{bad} events are neither 0 nor 1. Leave those patients out.")
        if bad := np.count_nonzero((entries != 0) & ~((entries > 0) & (entries < times))):
            raise InputError(f"{bad} entries are not within follow-up. Leave those patients out.")
        object.__setattr__(self, "time", times)
        object.__setattr__(self, "event", events == 1)
        object.__setattr__(self, "strata", codes)
        object.__setattr__(self, "entry", entries)
        object.__setattr__(self, "competing", rivals)

    def __len__(self) -> int:
        return len(self.time)

    @property
    def events(self) -> int:
        """How many patients had the event."""
        return int(np.count_nonzero(self.event))

    @property
    def is_delayed(self) -> bool:
        """Whether anyone enters after the start."""
        return bool(self.entry.any())

    @property
    def has_competing(self) -> bool:
        return bool(self.competing.any())

    @property
    def is_plain(self) -> bool:
        """Whether it is only right-censored, as weights for censoring assume."""
        return not (self.is_delayed or self.has_competing)

    def at_risk(self, times: Floats) -> Ints:
        """How many patients are at risk at each of these times, in all strata."""
        late = np.sort(self.entry[self.entry > 0])
        waiting = len(late) - np.searchsorted(late, times)
        return len(self) - np.searchsorted(np.sort(self.time), times) - waiting

    def take(self, rows: Ints | Bools) -> Self:
        """The outcome of the patients at these positions, or under this mask."""
        if rows.dtype == bool and len(rows) == len(self) and rows.all():
            return self
        columns = self.time, self.event, self.strata, self.entry, self.competing
        return type(self)(*(column[rows] for column in columns))

    def stratified_by(self, values: ArrayLike) -> Self:
        """The same follow-up, with each stratum divided further by `values`."""
        strata = self.strata * len(self) + _stratum_codes(values)
        return type(self)(self.time, self.event, strata, self.entry, self.competing)

    def unstratified(self) -> Self:
        return type(self)(self.time, self.event, None, self.entry, self.competing)

    def cause_specific(self) -> Self:
        """The same follow-up, with competing events as censoring."""
        return type(self)(self.time, self.event, self.strata, self.entry)

    def in_periods(self, count: int) -> tuple[Ints, Ints, Self]:
        """Follow-up cut into periods with equally many events, each a stratum of its own.

        Gives for each episode its patient and its period; and the episodes.
        """
        shares = np.arange(1, count) / count
        cuts = np.quantile(self.time[self.event], shares) if count > 1 else shares
        starts, ends = np.append(-np.inf, cuts), np.append(cuts, np.inf)
        has_entered = (self.entry[:, None] < ends) | (self.entry[:, None] == 0)
        rows, period = np.nonzero((self.time[:, None] > starts) & has_entered)
        own, end = self.take(rows), ends[period]
        is_last, strata = own.time <= end, own.strata * count + period
        time = np.minimum(own.time, end)
        episodes = type(self)(time, own.event & is_last, strata, own.entry, own.competing & is_last)
        return rows, period, episodes

    def censoring(self) -> Self:
        """The same follow-up, with censoring as the event."""
        return type(self)(self.time, ~(self.event | self.competing), self.strata, self.entry)


def _stratum_codes(values: ArrayLike) -> Ints:
    """Missing values make a stratum of their own."""
    return _factorise(np.asarray(values))[0]


def _factorise(values: NDArray[Any]) -> tuple[Ints, NDArray[Any]]:
    """Each value's position among the sorted distinct values, and those."""
    if values.dtype.kind == "i" and len(values) and 0 <= values.min() <= values.max() < len(values):
        is_present = np.bincount(values) > 0
        return (is_present.cumsum() - 1)[values], is_present.nonzero()[0]
    return pd.factorize(values, sort=True, use_na_sentinel=False)


def code_groups(groups: ArrayLike) -> tuple[NDArray[Any], Ints]:
    """The sorted names of the groups, and each patient's position among them.

    Groups are labels or text. A label of -1 or a missing value means no group, and gets -1.
    """
    values = np.asarray(groups)
    has_group = values != NO_LABEL if values.dtype.kind == "i" else ~pd.isna(values)
    codes = np.full(len(values), NO_LABEL)
    codes[has_group], names = _factorise(values[has_group])
    return names, codes


def split_by_group(outcome: Outcome, groups: ArrayLike) -> dict[Any, Outcome]:
    """Each group's follow-up, by name."""
    names, codes = code_groups(groups)
    return {name: outcome.take(codes == code) for code, name in enumerate(names.tolist())}
