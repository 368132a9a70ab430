"""Endpoints: proposed by the names of columns, settled by their values or by the user."""

import re
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest import endpoint_checks as checks
from subtype_assets.ingest.cells import as_text, find_column, level_key, require_column
from subtype_assets.ingest.clinical import join, read_patients
from subtype_assets.ingest.dates import find_order
from subtype_assets.ingest.endpoints import read_days, read_events
from subtype_assets.ingest.headings import heading, unit_in
from subtype_assets.ingest.inspect.draft import Draft
from subtype_assets.ingest.inspect.pairing import (
    UNNAMED,
    EndpointColumns,
    find_pairs,
    find_start,
    holds_dates,
    named_pair,
)
from subtype_assets.ingest.inspect.responses import MOST_LEVELS, find_responses, named_response
from subtype_assets.ingest.inspect.status import StatusColumn
from subtype_assets.ingest.sample_map import read_sample_map
from subtype_assets.specs.cohort_blocks import Endpoint
from subtype_assets.units import DAYS

_ENTRY = re.compile(r"(?i)(\b|_)(entry|enter|truncation|tstart)(\b|_)")


@dataclass
class _EndpointReader:
    """The endpoints of the joined clinical table.

    A bare --unit or --event answers for the endpoints that need an answer, so that it cannot
    spoil those that were clear. If none needs one, it `overrides` what was inferred.
    """

    draft: Draft
    table: pd.DataFrame
    where: str
    names: list[str]
    overrides: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        self.used: set[str] = set()

    def settle(self, name: str, pair: EndpointColumns) -> tuple[str, dict[str, Any]]:
        timing = self._timing(name, pair)
        endpoint = Endpoint(**timing, event=pair.status)
        days = read_days(endpoint, self.table, self.where)
        timing |= self._entry(name, endpoint, days)
        if pair.status in pair.times[:-1]:
            return name, timing | {"event": pair.status}
        status = StatusColumn(
            name, endpoint, self.table, days, self._meanings(pair.status), self.where
        )
        competing = self._competing(status)
        meaning = self._meaning(status.without(competing))
        meaning |= {"competing": competing} if competing else {}
        events = read_events(Endpoint(**timing | meaning), self.table, self.where)
        if problem := checks.one_sided_times(days, events):
            message = f'{self.where}: the endpoint "{name}" {problem}'
            raise Question(message, "endpoint", ["none"], f"{name}=")
        is_overall = name == UNNAMED and status.is_of_death(meaning) and not competing
        return "os" if is_overall else name, timing | meaning

    def _competing(self, status: StatusColumn) -> list[str]:
        aimed = self._aimed("competing", status.name)
        if not all(status.holding([value]) for value in aimed):
            raise InputError(f'--competing: "{status.endpoint.status}" does not hold that value.')
        return status.holding(aimed + self.bare("competing") * (len(status.meanings) > 2))

    def _entry(self, name: str, endpoint: Endpoint, days: pd.Series) -> dict[str, str]:
        """Only the user can say that a column counts from the same start."""
        if told := self._aimed("entry", name) or self.bare("entry"):
            return {"entry": require_column(self.table, told[-1], self.where)}
        for column, cells in self.table.select_dtypes("number").items() if endpoint.unit else []:
            entry = cells * DAYS[str(endpoint.unit)]
            if _ENTRY.search(column) and (entry > 0).any() and (entry > days).mean() < 0.05:
                hint = (
                    f'Warning: if "{column}" is when a patient came under observation, counted '
                    f'as the time of "{name}" is, say so: --entry "{name}={column}".'
                )
                self.draft.said += [hint] * (hint not in self.draft.said)
        return {}

    def _aimed(self, option: str, name: str) -> list[str]:
        aliases = [name, "os"] if name == UNNAMED and "os" not in self.names else [name]
        return [value for alias in aliases for value in self.draft.options.aimed(option, alias)]

    def bare(self, option: str) -> list[str]:
        return self.draft.options.bare(option, [*self.names, "os", *self.draft.cohort["endpoints"]])

    def _timing(self, name: str, pair: EndpointColumns) -> dict[str, Any]:
        table, times = self.table, pair.times if len(pair.times) > 1 else pair.times[0]
        if pair.start or holds_dates(table[pair.times[0]]):
            start = pair.start or find_start(name, pair, table, self.where)
            columns = [table[column] for column in (start, *pair.times)]
            order = self.draft.options.dates or find_order(columns, self.where)
            self.used.add("unit")
            return {"start": start, "end": times} | ({"dates": order} if order else {})
        if told := self._aimed("unit", name):
            return {"time": times, "unit": told[-1]}
        unit = self._unit(name, pair.times[0])
        doubt = "could be in days, weeks, months or years."
        if unit and "unit" not in self.overrides:
            endpoint = Endpoint(time=times, unit=unit, event=pair.status)
            days = read_days(endpoint, table, self.where)
            odd = checks.impossible_times(endpoint, days) or checks.unusual_times(endpoint, days)
            if not odd:
                return {"time": times, "unit": unit}
            doubt = f"in {unit} {odd}"
        if bare := self.bare("unit"):
            self.used.add("unit")
            return {"time": times, "unit": bare[-1].rpartition("=")[2]}
        message = f'{self.where}: column "{pair.times[0]}" {doubt} Give its unit with --unit.'
        raise Question(message, "unit", DAYS, f"{name}=")

    def _unit(self, name: str, time: str) -> str | None:
        beside = find_column(self.table, f"{name}_unit", f"{time}_unit")
        words = " ".join(as_text(self.table[beside]).dropna().unique()) if beside else ""
        # TCGA-CDR and Xena's copies of it count days.
        tables = (cells for _, cells in self.draft.tables if time in cells)
        is_tcga = any({"bcr_patient_barcode", "_PATIENT"} & set(cells) for cells in tables)
        is_tcga = is_tcga and not self.bare("unit")
        return heading(time).unit or unit_in(f"{time} {words}") or ("days" if is_tcga else None)

    def _meaning(self, status: StatusColumn) -> dict[str, Any]:
        censored = status.holding(self._aimed("censored", status.name) + self.bare("censored"))
        bare = status.holding(self.bare("event"))
        if aimed := self._aimed("event", status.name):
            if not all(status.holding([value]) for value in aimed):
                raise InputError(f'--event: "{status.endpoint.status}" does not hold that value.')
            return status.as_told(status.holding(aimed), censored)
        if not (bare and "event" in self.overrides):
            try:
                return status.as_shown()
            except Question:
                if not bare:
                    raise
        self.used.add("event")
        return status.as_told(bare, censored)

    def _meanings(self, column: str) -> dict[str, str]:
        """Reading keeps only the 1 of 1:DECEASED, so the words come from the files' own cells."""
        written = (cells[column] for _, cells in self.draft.tables if column in cells)
        words = {level_key(text): text for cells in written for text in cells.dropna().unique()}
        words |= {level_key(code): text for code, text in heading(column).legend.items()}
        levels = sorted(as_text(self.table[column]).dropna().unique())
        return {level: words.get(level_key(level), level) for level in levels}


def add_endpoints(draft: Draft) -> None:
    options, spec = draft.options, draft.spec
    endpoints = draft.cohort.setdefault("endpoints", {})
    told = {}
    for text in options.endpoint:
        if not (parts := re.fullmatch(r"([\w-]+)=(.+)", text)):
            raise InputError("--endpoint takes NAME=TIME,STATUS, such as os=futime,fustat.")
        told[parts[1]] = parts[2]
        endpoints.pop(parts[1], None)
    table = join(
        read_patients(spec.clinical, spec, draft.locate, read_sample_map(spec, draft.locate))
    )
    where = ", ".join(own.path for own in spec.clinical) or "The clinical data"
    responses = {
        name: named_response(draft, name, table[column], where)
        for name, text in told.items()
        if (column := find_column(table, text)) and table[column].nunique() <= MOST_LEVELS
    }
    timed = {name: text for name, text in told.items() if text != "none" and name not in responses}
    named = {name: named_pair(text, table, where) for name, text in timed.items()}
    taken = [column for pair in named.values() for column in (*pair.times, pair.status)]
    pairs, unused = find_pairs(table.drop(columns=taken), where, {*told, *endpoints})
    pairs |= named

    reader = _EndpointReader(draft, table, where, list(pairs))
    found, left_out = _settle_all(reader, pairs)
    idle = frozenset(o for o in ("unit", "event") if reader.bare(o) and o not in reader.used)
    if idle:
        reader = replace(reader, overrides=idle)
        found, left_out = _settle_all(reader, pairs)
        if "event" in idle - reader.used:
            raise InputError("--event: no endpoint's status holds that value. Check its spelling.")
    # The first endpoint is a study's primary one unless it says otherwise.
    endpoints = dict(
        sorted((endpoints | found).items(), key=lambda e: ("response" in e[1], e[0] != "os"))
    )
    draft.cohort["endpoints"] = endpoints = endpoints | responses
    endpoints |= find_responses(draft, table, set(told))
    for option, key in (("competing", "competing"), ("entry", "entry"), ("responder", "response")):
        if getattr(options, option) and not any(key in own for own in endpoints.values()):
            raise InputError(
                f"--{option} fits no endpoint. Check its spelling, and the endpoint's."
            )
    if not endpoints:
        del draft.cohort["endpoints"]
    if reasons := unused + left_out:
        draft.said.append(f"Not made an endpoint: {'; '.join(reasons)}.")
    if spec.clinical and not endpoints:
        draft.said.append(
            "No endpoint was found: no two columns are named and filled like a time and its "
            "status. To name them: --endpoint os=TIME,STATUS."
        )


def _settle_all(
    reader: _EndpointReader, pairs: dict[str, EndpointColumns]
) -> tuple[dict[str, Any], list[str]]:
    found, left_out = {}, []
    for name, pair in pairs.items():
        try:
            final, settings = reader.settle(name, pair)
        except InputError:
            if not pair.is_optional:
                raise
            left_out.append(f'"{pair.times[0]}" with "{pair.status}", unless --endpoint names them')
        else:
            found[final] = settings
    return found, left_out


def add_adtte(draft: Draft, settings: dict[str, Any], cells: pd.DataFrame) -> None:
    """An endpoint for each parameter of an ADaM time-to-event table."""
    for code, rows in cells.groupby(find_column(cells, "PARAMCD")):
        name = re.sub(r"[^a-z0-9]+", "_", code.lower()).strip("_")
        columns = [c for n in ("AVALU", "PARAM") if (c := find_column(rows, n))]
        words = " ".join(word for column in columns for word in rows[column].dropna().unique())
        units = [
            *draft.options.aimed("unit", name)[-1:],
            "days" if _counts_days(rows) else unit_in(words),
            *(unit for unit in draft.options.unit if "=" not in unit),
        ]
        if not (unit := next(filter(None, units), None)):
            message = f'{settings["path"]}: "{code}" does not say its unit. Give it with --unit.'
            raise Question(message, "unit", DAYS, f"{name}=")
        condition = "PARAMCD = '{}'".format(code.replace("'", "''"))
        endpoint = settings | {"rows": condition, "time": "AVAL", "censored": "CNSR", "unit": unit}
        if events := draft.options.aimed("event", name):
            endpoint |= {"event": endpoint.pop("censored"), "event_value": events}
        if competing := draft.options.aimed("competing", name):
            endpoint["competing"] = competing
        if entry := draft.options.aimed("entry", name):
            endpoint["entry"] = entry[-1]
        draft.cohort.setdefault("endpoints", {}).setdefault(name, endpoint)


def _counts_days(rows: pd.DataFrame) -> bool:
    """Whether AVAL is the number of days from STARTDT to ADT, as ADaM counts them."""
    if not {"ADT", "STARTDT", "AVAL"} <= set(rows):
        return False
    end, start = (
        pd.to_datetime(rows[c], errors="coerce", format="ISO8601") for c in ("ADT", "STARTDT")
    )
    gap = (pd.to_numeric(rows["AVAL"], errors="coerce") - (end - start).dt.days).dropna()
    return len(gap) > 0 and bool(gap.isin([0, 1]).all())
