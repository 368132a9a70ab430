"""A matrix as its file has it, and which way round that is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from subtype_assets.ingest.cells import find_column, name_key
from subtype_assets.ingest.columns import Columns
from subtype_assets.ingest.features import ANNOTATION_COLUMNS
from subtype_assets.ingest.files import Notes
from subtype_assets.ingest.ids import PATIENT_COLUMNS, SAMPLE_COLUMNS

if TYPE_CHECKING:
    from subtype_assets.specs.cohort_blocks import Orientation

_SAMPLE_LIKE = re.compile(
    r"TCGA[-._]|GSM\d|[SED]RR\d|(sample|patient|subject|case|pt)[-._ ]?[a-z]?\d|[sp][-._]?\d+$",
    re.I,
)
_FEATURE_LIKE = re.compile(
    r"ENS[A-Z]*[GT]\d|cg\d{6}|hsa[-._]|ILMN_|A_\d\d_P|.*_at$|.+\|\d+$|"
    r"(gene|feature|probe|protein|cpg|mir|[gfq])[-._ ]?\d+$|"
    r"(ZNF|SLC|KRT|COL|RP[LS]|TMEM|FAM|CYP|CD|IL|ABC[A-G])\d+[A-Z]?\d*$|"
    r"(TP53|EGFR|KRAS|MYC|ESR1|ERBB2|GAPDH|ACTB|A1BG|A2M|PTEN|BRCA1|MKI67)$",
    re.I,
)


@dataclass
class FileMatrix:
    """Numbers under `header`, with the text columns that name their rows.

    `labels` is indexed by row number. `positions` number the columns, where they are not simply
    those after the labels. `layer` is the measure read, where the file has several, and `left_out`
    names the columns that were passed over.
    """

    labels: pd.DataFrame
    header: list[str]
    values: np.ndarray
    orientation: "Orientation | None" = None
    positions: list[int] | None = None
    notes: Notes = field(default_factory=dict)
    layer: str | None = None
    left_out: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, labels: pd.DataFrame, columns: Columns, values: np.ndarray, is_fixed: bool = False
    ) -> "FileMatrix":
        """`is_fixed` says that the format puts features in rows."""
        side: Orientation | None = "features_in_rows" if is_fixed or columns.layer else None
        places = [n + 1 for n in columns.values]
        return cls(labels, columns.names, values, side, places, {}, columns.layer, columns.left_out)

    def keep_columns(self, is_kept: Sequence[bool]) -> None:
        if not all(is_kept):
            self.header = list(compress(self.header, is_kept))
            self.positions = self.positions and list(compress(self.positions, is_kept))
            self.values = self.values[:, np.array(is_kept)]


def guess_orientation(matrix: FileMatrix) -> "Orientation | None":
    """Which way round the names say that a matrix is, if they say."""
    if matrix.orientation:
        return matrix.orientation
    rows = [str(name) for name in matrix.labels.iloc[:, 0]]
    lean = feature_likeness(rows) - feature_likeness(matrix.header)
    corner = name_key(matrix.labels.columns[0])
    if abs(lean) < 0.5 and corner not in ("id", "name", "unnamed"):
        # Xena heads its column of genes "sample", so that word counts for less than gene names.
        lean += 0.5 * bool(find_column([corner], *ANNOTATION_COLUMNS))
        lean -= 0.01 * bool(find_column([corner], *PATIENT_COLUMNS, *SAMPLE_COLUMNS))
    if abs(lean) < 0.01:
        return None
    return "features_in_rows" if lean > 0 else "samples_in_rows"


def feature_likeness(names: Sequence[str]) -> float:
    """From -1 for ids of samples to 1 for features. It does not depend on the names' order."""
    names = sorted(names)[:: max(1, len(names) // 2000)]
    features = sum(bool(_FEATURE_LIKE.match(name)) for name in names) / max(1, len(names))
    samples = sum(bool(_SAMPLE_LIKE.match(name)) for name in names) / max(1, len(names))
    return features - (samples if samples > 0.5 else 0)
