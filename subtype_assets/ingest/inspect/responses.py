"""Binary endpoints: columns that are named and filled like a response to treatment."""

import re
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import as_text, level_key
from subtype_assets.ingest.endpoints import FLAGS
from subtype_assets.ingest.inspect.draft import Draft

MOST_LEVELS = 12

_BEST = ("CBOR", "BOR", "BESTRESP", "BESTRSP", "BESRSPI")  # ADRS's parameters, confirmed first
_NAMED = re.compile(r"respon(se|der|ded)|\b(resp|orr|c?bc?or|pcr|recist)\b")
_NOT_ONE = re.compile(
    r"\b(prior|previous|duration|time|dates?|days|weeks|months|immune|predicted|score|rt|q)\b"
)
_NAMES_A_YES = re.compile(r"(is |objective |overall )?(respon(se|der|ded)|orr|pcr)( flag| yn)?")
_YES = re.compile(
    r"(i|ir|s|p|vg)?(cr|pr)( (or )?(cr|pr))?|r|respon(se|ders?|ded)|"
    r"(pathologic(al)? )?(complete|partial) (response|remission)( response)?"
)
_NO = re.compile(
    r"(sd|pd)( (or )?(sd|pd))?|ne|rd|nr|(non|no|not) ?(respon(se|ders?|ded)|pcr|evaluable)|"
    r"non cr non pd|stable( disease)?|(clinical )?progressi(on|ve disease)|residual disease"
)


def find_responses(draft: Draft, table: pd.DataFrame, skipped: set[str]) -> dict[str, Any]:
    """Those whose values speak for themselves. Of the others, `add` says how to name them."""
    spec = draft.spec
    taken = {name.lower() for view in spec.views.values() for name in view.columns}
    taken |= {name.lower() for endpoint in spec.endpoints.values() for name in endpoint.columns}
    found: dict[str, Any] = {}
    for column, cells in table.items():
        said = _words(column)
        if column.lower() in taken or not _NAMED.search(said) or _NOT_ONE.search(said):
            continue
        if not 1 < cells.nunique() <= MOST_LEVELS:
            continue
        name = "pcr" if "pcr" in said else "response"
        if name in skipped:
            continue
        told = _told(draft, name, cells, is_only=not found)
        settings = _settings(cells, told or _evident(cells))
        if settings and name not in found and name not in spec.endpoints:
            found[name] = settings
        else:
            draft.said.append(
                f'"{column}" may be a response. To analyse it: --endpoint "NAME={column}".'
            )
    return found


def named_response(draft: Draft, name: str, cells: pd.Series, where: str) -> dict[str, Any]:
    """The column of --endpoint NAME=COLUMN."""
    if settings := _settings(cells, _told(draft, name, cells, is_only=True) or _evident(cells)):
        return settings
    raise Question(
        f'{where}: column "{cells.name}" does not show which of its values is a response. Say so '
        f"with --responder {name}=VALUE, once for each such value.",
        "responder",
        _levels(cells),
        f"{name}=",
    )


def best_responses(cells: pd.DataFrame) -> list[str]:
    """The parameters of an ADaM table that give a best overall response."""
    if not {"PARAMCD", "AVALC"} <= set(cells):
        return []
    return [code for code in _BEST if cells["PARAMCD"].eq(code).any()]


def add_adrs(draft: Draft, settings: dict[str, Any], cells: pd.DataFrame) -> bool:
    """An endpoint for each best response, if it is such a table. None of it is a feature."""
    for code in (codes := best_responses(cells)):
        name, rows = code.lower(), f"PARAMCD = '{code}'"
        if draft.options.aimed("endpoint", name):
            continue
        own = cells[cells["PARAMCD"] == code]
        if "ANL01FL" in own and own["ANL01FL"].eq("Y").any():
            own, rows = own[own["ANL01FL"] == "Y"], f"{rows} and ANL01FL = 'Y'"
        found = named_response(draft, name, own["AVALC"], settings["path"])
        draft.cohort.setdefault("endpoints", {})[name] = settings | {"rows": rows} | found
    return bool(codes)


def _told(draft: Draft, name: str, cells: pd.Series, is_only: bool) -> list[str]:
    levels = {level_key(level): level for level in _levels(cells)}
    aimed = draft.options.aimed("responder", name)
    if not all(level_key(value) in levels for value in aimed):
        raise InputError(f'--responder: "{cells.name}" does not hold that value.')
    values = aimed or (draft.options.responder if is_only else ())
    return [levels[key] for value in values if (key := level_key(value)) in levels]


def _evident(cells: pd.Series) -> list[str]:
    """The responders' values, if every value has a plain meaning."""
    levels = _levels(cells)
    if _NAMES_A_YES.fullmatch(_words(cells.name)) and all(level_key(v) in FLAGS for v in levels):
        return [level for level in levels if FLAGS[level_key(level)]]
    others = [level for level in levels if not _YES.fullmatch(_words(level))]
    is_plain = all(_NO.fullmatch(_words(level)) for level in others)
    return [level for level in levels if level not in others] if is_plain else []


def _settings(cells: pd.Series, responders: list[str]) -> dict[str, Any] | None:
    others = [level for level in _levels(cells) if level not in responders]
    if not (responders and others):
        return None
    return {"response": cells.name, "responders": responders, "non_responders": others}


def _levels(cells: pd.Series) -> list[str]:
    return sorted(as_text(cells).dropna().unique())


def _words(text: object) -> str:
    return " ".join(
        re.findall(r"[a-z]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", str(text)).lower())
    )
