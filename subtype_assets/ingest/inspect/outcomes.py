"""Endpoints and treatment arms, from the names and values of a table's columns."""

import re
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column, level_key, name_key, require_column, typed
from subtype_assets.ingest.endpoints import event_flags
from subtype_assets.ingest.inspect.draft import Draft

_ENDPOINTS = {
    "dss": "disease_specific_survival|dss",
    "pfs": "progress(ion)?_free(_survival)?|pfs",
    "dfs": "disease_free(_survival)?|dfs",
    "rfs": "(relapse|recurrence)_free(_survival)?|rfs",
    "os": "overall_survival|os|survival|surv",
    **{name: name for name in ("pfi", "dfi", "efs", "dmfs", "ttp")},
}
_TIME = r"time|t|days?|months?|years?|in|of"
_STATUS = r"event|status|ind|indicator|cnsr|censored|censor|cens"
_ARMS = ("TRT01P", "TRTP", "arm", "arms", "treatment_arm", "treatment", "trt", "rx")
_CONTROL = re.compile(r"placebo|control|^obs(ervation)?$|standard|^soc$", re.IGNORECASE)


def add_endpoints(draft: Draft, cells: pd.DataFrame, where: str) -> None:
    """Pair time and status columns that name the same endpoint."""
    pairs: dict[str, tuple[str, str]] = {}
    for name in (*_ENDPOINTS, ""):
        times, statuses = _candidates(cells, name)
        if times and statuses and (name or not (pairs or draft.options.endpoint)):
            pairs[name or "survival"] = times[0], statuses[0]
    times = _candidates(cells, "os")[0]
    status = find_column(cells, "vital_status", "event", "status", "event_indicator", "death")
    if times and status and not pairs.keys() & {"os", "survival"}:
        pairs["os"] = times[0], status
    for text in draft.options.endpoint:
        if not (parts := re.fullmatch(r"([\w-]+)=([^,]+),(.+)", text)):
            raise InputError("--endpoint takes NAME=TIME,STATUS, such as os=futime,fustat.")
        if find_column(cells, parts[2]):
            pairs[parts[1]] = parts[2], require_column(cells, parts[3], where)
    # The first endpoint is a study's primary one unless it says otherwise.
    for name, (time, status) in sorted(pairs.items(), key=lambda pair: pair[0] != "os"):
        time = require_column(cells, time, where)
        units = cells.get(find_column(cells, f"{name}_unit"), pd.Series()).dropna().unique()
        unit = _unit(draft, " ".join([time, *units]), cells, f'{where}: column "{time}"')
        _add(draft, name, {"time": time, **_status(draft, cells[status], where), "unit": unit})


def add_adtte(draft: Draft, settings: dict[str, Any], cells: pd.DataFrame) -> None:
    """An endpoint for each parameter of an ADaM time-to-event table."""
    for code, rows in cells.groupby(find_column(cells, "PARAMCD")):
        columns = [c for name in ("AVALU", "PARAM") if (c := find_column(rows, name))]
        words = " ".join(word for column in columns for word in rows[column].dropna().unique())
        if _counts_days(rows):
            words = "days"
        unit = _unit(draft, words, rows, f'{settings["path"]}: the parameter "{code}"')
        condition = "PARAMCD = '{}'".format(code.replace("'", "''"))
        endpoint = {"rows": condition, "time": "AVAL", "censored": "CNSR", "unit": unit}
        _add(draft, re.sub(r"[^a-z0-9]+", "_", code.lower()).strip("_"), settings | endpoint)


def add_treatment(draft: Draft, cells: pd.DataFrame, where: str) -> None:
    """Declare the arms where the control is known. Which arm is the control is never guessed."""
    options = draft.options
    arm = find_column(cells, *([options.arm] if options.arm else _ARMS))
    if not arm or "treatment" in draft.cohort or not 1 < cells[arm].nunique() < 10:
        return
    named = [level for level in cells[arm].dropna().unique() if _CONTROL.search(level)]
    control = options.control or (named[0] if len(named) == 1 else None)
    if control is None:
        draft.said.append(
            f'{where}: "{arm}" looks like the treatment arm. To compare the arms, name the control '
            "with --control."
        )
        return
    treatment = {"arm": arm, "control": control}
    if response := find_column(cells, "BCOR", "BOR", "best_response", "best_overall_response"):
        treatment["response"] = response
    draft.cohort["treatment"] = treatment
    draft.said.append(
        f'The arms are in "{arm}", with "{control}" as the control. They are taken as randomised.'
    )


def _add(draft: Draft, name: str, endpoint: dict[str, Any]) -> None:
    if draft.cohort.setdefault("endpoints", {}).setdefault(name, endpoint) is endpoint:
        status = endpoint.get("event") or endpoint["censored"]
        meaning = "censoring" if "censored" in endpoint else "events"
        draft.said.append(
            f'The endpoint "{name}" has {endpoint["unit"]} in "{endpoint["time"]}" and {meaning} '
            f'in "{status}".'
        )


def _candidates(cells: pd.DataFrame, name: str) -> tuple[list[str], list[str]]:
    """An endpoint's time and status columns. A bare `OS` is whichever its values fit."""
    times, statuses = [], []
    stem = f"(?:{_ENDPOINTS[name]})" if name else ""
    for column in cells:
        key = name_key(re.sub(r"[()]", " ", column))
        rest, found = re.subn(f"(^|_){stem}($|_)", "_", key, count=1) if name else (key, 1)
        words = [word for word in rest.split("_") if word]
        if not found or cells[column].isna().all():
            continue
        is_flag = cells[column].nunique() <= 2 and not event_flags(cells[column].dropna()).hasnans
        if all(re.fullmatch(_STATUS, word) for word in words) and (words or is_flag):
            statuses.append(column)
        elif all(re.fullmatch(_TIME, word) for word in words):
            times += [column] if typed(cells[column], ".", "").dtype == float else []
    return times, statuses


def _status(draft: Draft, column: pd.Series, where: str) -> dict[str, Any]:
    name, event = str(column.name), draft.options.event
    if re.search(r"cnsr|censored", name, re.IGNORECASE):
        return {"censored": name}
    levels = {level_key(level) for level in column.dropna().unique()}
    # Published tables use "cens" and "censor" for events as often as for censoring.
    is_unclear = event_flags(column.dropna()).hasnans or "cens" in name.lower()
    if is_unclear and not (event and level_key(event) in levels):
        raise InputError(
            f'{where}: column "{name}" does not show which of its {len(levels)} values means an '
            "event. Say which with --event."
        )
    return {"event": name} | (
        {"event_value": event} if event and level_key(event) in levels else {}
    )


def _unit(draft: Draft, words: str, cells: pd.DataFrame, where: str) -> str:
    units = [unit for unit in ("days", "months", "years") if unit[:-1] in words.lower()]
    if len(units) == 1:
        return units[0]
    if draft.options.unit:
        return draft.options.unit
    if find_column(cells, "bcr_patient_barcode", "_PATIENT"):  # TCGA-CDR, and Xena's copies
        return "days"
    raise InputError(f"{where} could be in days, months or years. Say which with --unit.")


def _counts_days(rows: pd.DataFrame) -> bool:
    """Whether AVAL is the number of days from STARTDT to ADT, as ADaM counts them."""
    if not {"ADT", "STARTDT", "AVAL"} <= set(rows):
        return False
    end, start = (
        pd.to_datetime(rows[c], errors="coerce", format="ISO8601") for c in ("ADT", "STARTDT")
    )
    gap = (pd.to_numeric(rows["AVAL"], errors="coerce") - (end - start).dt.days).dropna()
    return len(gap) > 0 and bool(gap.isin([0, 1]).all())
