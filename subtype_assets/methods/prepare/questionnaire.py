"""Scale scores of the EORTC QLQ-C30 (version 3) and its lung module, QLQ-LC13.

Items are known by number only: their wording is under copyright.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Floats, Texts
from subtype_assets.methods.blocks import float_type

FUNCTION_SCALES = {
    "PF2": [1, 2, 3, 4, 5],
    "RF2": [6, 7],
    "EF": [21, 22, 23, 24],
    "CF": [20, 25],
    "SF": [26, 27],
}
SYMPTOM_SCALES = {
    "FA": [10, 12, 18],
    "NV": [14, 15],
    "PA": [9, 19],
    "DY": [8],
    "SL": [11],
    "AP": [13],
    "CO": [16],
    "DI": [17],
}
C30_SCALES = {"QL2": [29, 30], **FUNCTION_SCALES, **SYMPTOM_SCALES, "FI": [28]}
LC13_SCALES = {
    "LCCO": [31],
    "LCHA": [32],
    "LCDY": [33, 34, 35],
    "LCSM": [36],
    "LCDS": [37],
    "LCPN": [38],
    "LCHR": [39],
    "LCPC": [40],
    "LCPA": [41],
    "LCPO": [42],
}
SCALE_NAMES = {
    "QL2": "global health",
    "PF2": "physical functioning",
    "RF2": "role functioning",
    "EF": "emotional functioning",
    "CF": "cognitive functioning",
    "SF": "social functioning",
    "FA": "fatigue",
    "NV": "nausea and vomiting",
    "PA": "pain",
    "DY": "dyspnoea",
    "SL": "insomnia",
    "AP": "appetite loss",
    "CO": "constipation",
    "DI": "diarrhoea",
    "FI": "financial difficulties",
    "LCCO": "coughing",
    "LCHA": "haemoptysis",
    "LCDY": "dyspnoea",
    "LCSM": "sore mouth",
    "LCDS": "dysphagia",
    "LCPN": "peripheral neuropathy",
    "LCHR": "alopecia",
    "LCPC": "pain in chest",
    "LCPA": "pain in arm or shoulder",
    "LCPO": "pain in other parts",
}

_SPELLED = {name.removesuffix("2"): name for name in SCALE_NAMES}
_LAST_SCORED = 42
_ITEM_NAME = re.compile(r"(?:eortc)?(?:qlq)?(?:c30|(lc13|lc))?(?:item|qs|q|eor01)?(\d{1,3})")
_PATIENTS_TO_TELL_VERSION = 50
_NO_ITEM = (
    "No column is a questionnaire item. Name them q1 to q30, and q31 to q43 for LC13; or name "
    "ready scores QL2, PF2, FA and so on."
)


@dataclass(frozen=True)
class Scores:
    """Scores from 0 to 100, as patients by `scales`.

    `summary` is the C30 summary score, kept apart because it repeats the scales. `ignored` names
    the columns that are not scored items.
    """

    scales: list[str]
    values: Floats
    summary: Floats
    ignored: list[str]


def is_higher_better(scale: str) -> bool:
    return scale == "QL2" or scale in FUNCTION_SCALES


def item_number(name: str) -> int | None:
    """1 to 30 for C30 and 31 to 43 for LC13, from names such as q1, Q01, QLQ-C30_7 or LC13_2."""
    match = _ITEM_NAME.fullmatch(re.sub(r"[\W_]", "", name.casefold()))
    if match is None:
        return None
    number = int(match[2])
    if match[1] and 1 <= number <= 13:
        return number + 30
    return number if (31 if match[1] else 1) <= number <= 43 else None


def is_scored_name(name: str) -> bool:
    """Whether a name is that of an item or of a ready score."""
    return item_number(name) is not None or name.upper().removesuffix("2") in _SPELLED


def score(answers: Floats, items: Sequence[str] | Texts, complete_cases: bool = False) -> Scores:
    """Score patients by items, with NaN for no answer. A scale with no column is left out.

    A scale needs half of its items, and LC13 dyspnoea all three. With `complete_cases`, a patient
    who missed any item has no scores.
    """
    columns = _columns(items)
    by_number = np.full((_LAST_SCORED + 1, len(answers)), np.nan)
    for number, column in columns.items():
        _check_range(answers[:, column], str(items[column]), _highest(number))
        by_number[number] = answers[:, column]
    _check_version(by_number)
    if complete_cases:
        by_number[:, np.isnan(by_number[list(columns)]).any(axis=0)] = np.nan
    scales = C30_SCALES | LC13_SCALES
    scores = {name: _scale(name, numbers, by_number) for name, numbers in scales.items()}
    asked = [name for name, numbers in scales.items() if columns.keys() & numbers]
    return Scores(
        asked,
        np.column_stack([scores[name] for name in asked]).astype(float_type(answers)),
        _summary(scores),
        [str(name) for column, name in enumerate(items) if column not in columns.values()],
    )


def ready_scores(values: Floats, names: Sequence[str]) -> Scores:
    """Scores made elsewhere, from columns named by the manual's abbreviations: QL2 or QL, FA."""
    columns: dict[str, int] = {}
    for column, name in enumerate(names):
        scale = _SPELLED.get(name.upper().removesuffix("2"))
        if scale and columns.setdefault(scale, column) != column:
            raise InputError(f'Columns "{names[columns[scale]]}" and "{name}" are both {scale}.')
    if not columns:
        raise InputError(_NO_ITEM)
    scores = values[:, list(columns.values())]
    if np.nanmin(scores, initial=0) < 0 or not 7 < np.nanmax(scores, initial=0) <= 100:
        raise InputError("The scores do not run from 0 to 100. Give those, or the items.")
    absent = dict.fromkeys(C30_SCALES, np.full(len(values), np.nan))
    return Scores(
        list(columns),
        scores,
        _summary(absent | dict(zip(columns, scores.T, strict=True))),
        [name for column, name in enumerate(names) if column not in columns.values()],
    )


def _summary(scores: dict[str, Floats]) -> Floats:
    good = [scores[name] for name in FUNCTION_SCALES] + [100 - scores[n] for n in SYMPTOM_SCALES]
    return np.asarray(sum(good) / len(good))


def _columns(items: Sequence[str] | Texts) -> dict[int, int]:
    columns: dict[int, int] = {}
    for column, name in enumerate(items):
        number = item_number(str(name))
        if number in columns:
            raise InputError(
                f'Columns "{items[columns[number]]}" and "{name}" are both item {number}. Name '
                "C30 items q1 to q30, and LC13 items q31 to q43 or LC1 to LC13."
            )
        if number is not None and number <= _LAST_SCORED:
            columns[number] = column
    if not columns:
        raise InputError(_NO_ITEM)
    return columns


def _highest(number: int) -> int:
    return 7 if number in C30_SCALES["QL2"] else 4


def _check_range(answers: Floats, name: str, highest: int) -> None:
    wrong = np.count_nonzero(~np.isnan(answers) & ~np.isin(answers, range(1, highest + 1)))
    if wrong:
        raise InputError(
            f'Item "{name}" has {wrong} answers that are not whole numbers from 1 to {highest}. '
            "Leave unanswered items empty, and number the answers from 1."
        )


def _check_version(by_number: Floats) -> None:
    """Before version 3, items 1 to 5 were yes or no; scoring them as 1 to 4 would flatter."""
    physical, others = by_number[1:6], by_number[6:29]
    answered = np.count_nonzero(~np.isnan(physical).any(axis=0))
    is_unwell = np.count_nonzero(others > 2) > 0.1 * np.count_nonzero(others > 0)
    if answered >= _PATIENTS_TO_TELL_VERSION and is_unwell and not (physical > 2).any():
        raise InputError(
            "Items 1 to 5 never exceed 2 although other items often do, as in QLQ-C30 before "
            "version 3. Score that version elsewhere, and declare the scores as `scale: numeric`."
        )


def _scale(name: str, numbers: list[int], by_number: Floats) -> Floats:
    answers = by_number[numbers]
    answered = (~np.isnan(answers)).sum(axis=0)
    needed = len(numbers) if name == "LCDY" else len(numbers) / 2
    raw = np.nansum(answers, axis=0) / np.where(answered >= needed, answered, np.nan)
    scaled = 100 * (raw - 1) / (_highest(numbers[0]) - 1)
    return 100 - scaled if name in FUNCTION_SCALES else scaled
