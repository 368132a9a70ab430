"""What the text of a cell means: missing, a number, or a level."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError, Question, suggest
from subtype_assets.ingest.words import contradicts_code

EITHER_MARK = "either"  # Semicolons go with decimal commas, so there 1.234 may be a thousand.

_BRACKETED = ("not available", "not applicable", "not evaluated", "unknown", "discrepancy")
MISSING = frozenset(
    ("", ".", "--", "'--", "na", "n/a", "#n/a", "<na>", "nan", "null", "not reported", "unknown")
) | {f"[{words}]" for words in _BRACKETED}
# Levels in a column of text ("-" may be a negative test), but gaps in a column of numbers.
_NOT_A_NUMBER = MISSING | {
    "-", "–", "—", "---", "?", "none", "missing", "n.a.", "#value!", "#div/0!", "#num!", "#null!",
    "nd", "n.d.", "n/d", "nk", "unk", "not done", "not known", "not available", "not applicable",
}  # fmt: skip

_PLAIN = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE](-[0-9]+|\+?0?[0-9]{1,2}))?")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([ \u00a0\u202f'’]\d{3})+([.,]\d+)?")
_WITH_MARK = {
    ".": re.compile(r"[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][-+]?\d+)?"),
}
_CODED = re.compile(r"(\d+):\s*[A-Za-z].*")
_PADDED = re.compile(r"0\d+")
_CODES = re.compile(r"(?i)code|site|plate|batch|cent(er|re)|chr|room|(\b|_)(id|no)(\b|_)")
_SYNONYMS = {"true": "yes", "false": "no"}


def clean(cell: Any) -> str | None:
    """A cell of any type as trimmed text, the same from every format; None if it is missing."""
    if type(cell) is not str:
        cell = _spelled(cell)
    text = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip()
    lower = text.lower()
    if lower in MISSING or ("|" in lower and MISSING.issuperset(lower.split("|"))):
        return None
    return text


def _spelled(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return str(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)


def each(column: Any, convert: Callable[[Any], Any], dtype: Any = object) -> np.ndarray:
    """Convert every distinct value once. Missing stays missing."""
    codes, distinct = pd.factorize(column)
    return np.array([*map(convert, np.asarray(distinct)), None], dtype=dtype)[codes]


def as_text(column: pd.Series) -> pd.Series:
    return pd.Series(each(column, clean), column.index, object, column.name)


def level_key(text: str) -> str:
    """What two spellings of one level share: 1 and 1.0, Male and MALE, 1 and 1:DECEASED."""
    text = text.strip("“”‘’")  # which a word processor puts around a YAML file's keys
    if (coded := _CODED.fullmatch(text)) and not contradicts_code(text):
        text = coded[1]
    if _PLAIN.fullmatch(text):
        return repr(float(text))
    key = " ".join(text.lower().split())
    return _SYNONYMS.get(key, key)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What two spellings of one column name share: `Patient ID` and `patient_id`."""
    return re.sub(r"[\s._-]+", "_", name.strip().lower()).strip("_")


def find_column(columns: Iterable[str], *names: str) -> str | None:
    """The column with the first of these names, in any letter case and with any separators."""
    columns = list(columns)
    by_key = {name_key(column): column for column in reversed(columns)}
    by_case = {column.lower(): column for column in columns}
    for name in names:
        if (
            found := name
            if name in columns
            else by_case.get(name.lower(), by_key.get(name_key(name)))
        ):
            return found
    return None


def require_column(columns: Iterable[str], name: str, where: str) -> str:
    columns = list(columns)
    if found := find_column(columns, name):
        return found
    raise InputError(f'{where} has no column "{name}". {nearest_column(name, columns)}')


def nearest_column(name: str, columns: Iterable[str]) -> str:
    """Advice that never lists a header, since that of a matrix is a list of patients."""
    advice = suggest(name, columns)
    return advice if advice.endswith("?") else "Check the name against the table's header."


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark that these cells prove, if they prove exactly one."""
    proven = set()
    for text in texts:
        if "," in text or ("." in text and "." not in proven):
            fits = [mark for mark in ".," if _WITH_MARK[mark].fullmatch(_unspaced(text))]
            if len(fits) == 1 and text != ".":
                proven.add(fits[0])
    return proven.pop() if len(proven) == 1 else None


def to_number(text: str, mark: str) -> float | None:
    """The number that a cell holds, NaN for a gap, or None if it holds something else."""
    if mark == "." and _PLAIN.fullmatch(text):
        return float(text)
    if text.lower() in _NOT_A_NUMBER:
        return np.nan
    text = coded[1] if (coded := _CODED.fullmatch(text)) else _unspaced(text)
    if not _WITH_MARK[mark].fullmatch(text):
        return None
    text = text.replace("," if mark == "." else ".", "").replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else None


def to_numbers(texts: list[str], mark: str | None, where: str) -> list[float | None]:
    """Cells as numbers. Their own decimal mark comes before `mark`, that of their file."""
    mark = decimal_mark(texts) or mark
    numbers = [to_number(text, "," if mark == "," else ".") for text in texts]
    # 3.029 beside 548 is a count of days from a German spreadsheet far more often than not.
    is_beside_wholes = any(text.isdigit() and len(text) == 3 for text in texts)
    doubtful = {None: ".," if is_beside_wholes else ",", EITHER_MARK: ".,"}.get(mark, "")
    written = (
        text for text, n in zip(texts, numbers, strict=True) if n == n and "e" not in text.lower()
    )
    if doubtful and None not in numbers and not set(doubtful).isdisjoint("".join(written)):
        raise Question(
            f"{where} has numbers such as 1,234 or 1.234, which can be read two ways. "
            'Say which mark is the decimal one: `decimal: ","` or `decimal: "."` (--decimal).',
            "decimal",
            ".,",
        )
    return numbers


def typed(column: pd.Series, mark: str | None, where: str) -> pd.Series:
    """A column of text as float64 if it is all numbers, or else with one spelling per level."""
    codes, distinct = pd.factorize(column)
    texts = list(distinct)
    is_text = _are_padded_codes(texts) or any(map(contradicts_code, texts))
    if not is_text and all(could_be_number(text) for text in texts[:20]):
        numbers = to_numbers(texts, mark, f'{where}: column "{column.name}"')
        values = np.array([*numbers, np.nan], dtype=float) + 0.0
        if None not in numbers and (np.isfinite(values).any() or not texts):
            return pd.Series(values[codes], column.index, name=column.name)
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    spelling = {text.lower(): text for _, text in sorted(zip(counts, texts, strict=True))}
    if spelling.keys() <= _SYNONYMS.keys():
        spelling = {key: key for key in spelling}
    levels = np.array([*(spelling[text.lower()] for text in texts), None], dtype=object)
    return pd.Series(levels[codes], column.index, "string", column.name)


def _are_padded_codes(texts: list[str]) -> bool:
    """A leading zero marks a code, unless a few stray ones lie among numbers with fractions."""
    padded = sum(bool(_PADDED.fullmatch(text)) for text in texts)
    are_strays = 20 * padded <= len(texts) and any(re.fullmatch(r"\d+[.,]\d+", t) for t in texts)
    return padded > 0 and not are_strays


def require_numbers(column: pd.Series, where: str) -> pd.Series:
    """A typed column as float64, or an error that counts the cells that are not numbers."""
    if column.dtype == float:
        return column
    texts = list(column.dropna().unique())
    numbers = dict(zip(texts, to_numbers(texts, None, where), strict=True))
    if wrong := [text for text, number in numbers.items() if number is None]:
        rows = column.index[column.isin(wrong)]
        first = f", first in row {rows[0]}" if rows.dtype.kind == "i" else ""
        raise Question(
            f'{where}: column "{column.name}" has text in {len(rows)} of its cells{first}, where '
            "numbers are needed. Correct them, replace them with `recode`, or give the text that "
            "means missing with --missing.",
            "missing",
            wrong[:10],
        )
    return pd.Series(each(column, numbers.get, float), column.index, name=column.name)


def refuse_stray_text(column: pd.Series, where: str) -> None:
    """A typo or a `>89` among measurements would otherwise make each number a level of its own."""
    if column.dtype != float:
        counts = column.value_counts()
        texts = [level for level in counts.index if not could_be_number(level)]
        kinds = {"<" if level[0] in "<>≤≥" else level for level in texts}
        is_codes = any(map(_PADDED.fullmatch, counts.index)) or _CODES.search(str(column.name))
        most = 0 if is_codes else 0.1 if len(kinds) > 3 else 0.6
        if len(counts) - len(texts) > 12 and 0 < counts[texts].sum() < counts.sum() * most:
            require_numbers(column, where)


def could_be_number(text: str) -> bool:
    return to_number(text, ".") is not None or to_number(text, ",") is not None


def _unspaced(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return re.sub(r"[^-+\d.,]", "", text) if _SPACED.fullmatch(text) else text
