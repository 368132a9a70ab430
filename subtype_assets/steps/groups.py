"""Groups of patients before they have names.

Steps call cluster 1 "⟦01⟧", in any column declared as a GROUP. The commit puts letters in their
place, so that renaming never makes a step stale. A group with a fixed name, "high", just has it.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import NO_LABEL, Ints

_PLACEHOLDER = re.compile("⟦[0-9]+⟧")
_UNION = re.compile(r"⟦[0-9]+⟧(\+⟦[0-9]+⟧)*")


def placeholder(label: int) -> str | None:
    """The stand-in for a cluster numbered from 0."""
    return None if label == NO_LABEL else f"⟦{label + 1:02d}⟧"


def placeholders(labels: Ints) -> np.ndarray:
    names = [placeholder(label) for label in range(int(labels.max(initial=0)) + 1)]
    return np.array([*names, None], dtype=object)[labels]


def is_placeholder(name: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(name))


def put_names(texts: pd.Series, names: Mapping[str, str]) -> pd.Series:
    """Texts with names for their placeholders. Those joined by "+" are put in order."""

    def name(union: re.Match[str]) -> str:
        parts = (names.get(part, "none") for part in union[0].split("+"))
        return "+".join(sorted(parts, key=lambda part: (len(part), part)))

    return texts.map({text: _UNION.sub(name, text) for text in texts.dropna().unique()})


def codes_of(values: pd.Series) -> tuple[Ints, list[str]]:
    """Each value's place among the sorted levels, -1 if missing; and the levels as text."""
    codes, levels = pd.factorize(values, sort=True)
    return codes, [f"{level:g}" if isinstance(level, float) else str(level) for level in levels]


@dataclass(frozen=True)
class Groups:
    """Patients (cohort and patient), each one's label, and the names that the labels stand for."""

    patients: pd.DataFrame
    labels: Ints
    names: list[str]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """From a table of cohort, patient and subtype."""
        return cls(table[["cohort", "patient"]], *codes_of(table["subtype"]))

    def named(self, labels: Ints | pd.Series | None = None) -> np.ndarray:
        """The name for each label (default: each patient's); None for -1."""
        chosen = self.labels if labels is None else np.asarray(labels, dtype=np.int64)
        return np.array([*self.names, None], dtype=object)[chosen]
