"""Which values of a status mean an event: as the user says, or as the table shows."""

import re
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest import endpoint_checks as checks
from subtype_assets.ingest.cells import as_text, level_key
from subtype_assets.ingest.endpoints import FLAGS, event_flag
from subtype_assets.ingest.headings import heading
from subtype_assets.ingest.words import ALIVE, SAYS_EVENT, fate
from subtype_assets.specs.cohort_blocks import Endpoint

_BEYOND_DOUBT = 4  # standard errors, by which the times alone may settle a status


@dataclass(frozen=True)
class StatusColumn:
    """An endpoint's status column, whose meaning is yet to be settled.

    `meanings` has the words of each value: its own, or those of a legend or of 1:DECEASED.
    """

    name: str
    endpoint: Endpoint
    table: pd.DataFrame
    days: pd.Series
    meanings: dict[str, str]
    where: str

    @property
    def cells(self) -> pd.Series:
        return as_text(self.table[self.endpoint.status])

    def holding(self, values: list[str]) -> list[str]:
        """Those of its values that the user means by these."""
        keys = {level_key(value) for value in values}
        return [
            level
            for level, words in self.meanings.items()
            if keys & {level_key(level), level_key(words), level_key(words.partition(":")[2])}
        ]

    def without(self, levels: list[str]) -> "StatusColumn":
        """As if the patients with these values had none."""
        table = self.table.assign(
            **{self.endpoint.status: self.cells.mask(self.cells.isin(levels))}
        )
        meanings = {level: words for level, words in self.meanings.items() if level not in levels}
        return replace(self, table=table, meanings=meanings)

    def as_told(self, events: list[str], censored: list[str]) -> dict[str, Any]:
        """The user's word is final. A third value is asked about, and never censored unasked."""
        others = [level for level in self.meanings if level not in events]
        unsure = [level for level in others if level not in censored and not self._is_calm(level)]
        if unsure and len(others) > 1:
            raise Question(
                f"{self._place} also holds {self._counted(unsure)}. Say of each whether it is "
                f"censored (--censored {self.name}=VALUE), an event (--event {self.name}=VALUE), "
                f"another event that rules this one out (--competing {self.name}=VALUE) or "
                f'unknown (--missing "{self.endpoint.status}=VALUE").',
                "censored",
                unsure,
                f"{self.name}=",
            )
        settings = self._written(events)
        despite = checks.contradicting(self.name, self.endpoint, self._flags(events), self.table)
        return settings | ({"despite": despite} if despite else {})

    def as_shown(self) -> dict[str, Any]:
        """Names propose which value is the event, and the other columns and the times decide."""
        column = self.endpoint.status
        told = heading(column)
        flags = {
            level: event_flag(words, told.is_inverse) for level, words in self.meanings.items()
        }
        kinds = {fate(words) or level_key(words) for words in self.meanings.values()}
        is_adam = "cnsr" in told.words and "0" in flags
        if None in flags.values() or (len(kinds) > 2 and not is_adam):
            raise self._question("does not show which of its values means an event")
        events = [level for level, flag in flags.items() if flag]
        if len(kinds) == 2 and len(events) in (0, len(flags)):
            raise self._question("does not show which of its values means an event")
        is_event = self._flags(events)
        if against := checks.contradicting(self.name, self.endpoint, is_event, self.table):
            raise self._question(f'would put the events among the living, by "{against[0]}"')
        is_worded = all(fate(words) in SAYS_EVENT for words in self.meanings.values())
        if not is_worded and not self._is_confirmed(is_event):
            is_plain = told.words & {"event", "cnsr"} or re.search(
                "de|re|pro", told.happening or ""
            )
            if not told.legend and self._is_coded_both_ways(is_event):
                raise self._question("has a name under which 1 is as often the event as not")
            if checks.events_come_later(self.days, is_event, 3.1 if is_plain else checks.SURE):
                raise self._question("would have the events come later than the censoring")
        is_censoring = told.is_censoring and not is_worded
        if all(event_flag(level, is_censoring) == flag for level, flag in flags.items()):
            return {"censored" if is_censoring else "event": column}
        return self._written(events)

    def is_of_death(self, settings: dict[str, Any]) -> bool:
        events = settings.get("event_value") or [v for v in self.meanings if event_flag(v)]
        is_worded = events and all((fate(self.meanings[v]) or "")[:4] == "dead" for v in events)
        return bool(is_worded)

    @property
    def _place(self) -> str:
        return f'{self.where}: column "{self.endpoint.status}"'

    def _flags(self, events: list[str]) -> pd.Series:
        return self.cells.isin(events).astype(float).mask(self.cells.isna())

    def _written(self, events: list[str]) -> dict[str, Any]:
        if not events:
            raise InputError(
                f"{self._place} has no event. Leave it out: --endpoint {self.name}=none."
            )
        others = [level for level in self.meanings if level not in events]
        settings = {"event": self.endpoint.status, "event_value": events}
        return settings | ({"censored_value": others} if others else {})

    def _is_calm(self, level: str) -> bool:
        words = self.meanings[level]
        is_zero = (
            FLAGS.get(level_key(words)) is False and not heading(self.endpoint.status).is_inverse
        )
        return is_zero or fate(words) in (*ALIVE, "no event")

    def _is_confirmed(self, is_event: pd.Series) -> bool:
        said = checks.witnesses(self.table, self.endpoint)
        said.pop(self.endpoint.status, None)
        return any(checks.agreement(is_dead, is_event) > 0 for is_dead in said.values())

    def _is_coded_both_ways(self, is_event: pd.Series) -> bool:
        """Published tables use such names for the events about as often as for the others."""
        column = self.endpoint.status
        told = heading(column)
        said = set((told.happening or "").split())
        is_both = bool(said & {"alive", "living"}) and len(said) > 1
        if is_both or told.words & {"cens", "censor", "censoring"}:
            return True
        is_open = "censored" in told.words or said == {"vital"}
        is_open |= bool(re.search("(?i)surviv|free", column)) and not told.words and not said
        return is_open and checks.lateness(self.days, is_event)[1] > -_BEYOND_DOUBT

    def _counted(self, levels: list[str]) -> str:
        counts = self.cells.value_counts()
        if len(self.meanings) > 12:
            return f"{len(levels):,} values"
        return ", ".join(f'"{level}" ({counts[level]:,})' for level in levels)

    def _question(self, doubt: str) -> Question:
        return Question(
            f"{self._place} {doubt}. It holds {self._counted(list(self.meanings))}. Say which is "
            f"the event with --event {self.name}=VALUE, once for each such value."
            + f" One that rules it out, such as an earlier death: --competing {self.name}=VALUE."
            * (len(self.meanings) > 2),
            "event",
            self.meanings,
            f"{self.name}=",
        )
