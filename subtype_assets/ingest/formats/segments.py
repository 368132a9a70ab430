"""Copy-number segments as a matrix: each sample's mean log ratio in fixed bins of the autosomes."""

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column, require_numbers, typed
from subtype_assets.ingest.features import ANNOTATION_COLUMNS
from subtype_assets.ingest.ids import SAMPLE_COLUMNS, is_total
from subtype_assets.ingest.limits import require_matrix
from subtype_assets.ingest.matrix import FileMatrix

_BIN = 1_000_000
_BINS = 250  # in the longest chromosome
_COLUMNS = (
    ("chrom", "chromosome", "chr"),
    ("loc.start", "start", "start_position", "startpos"),
    ("loc.end", "end", "end_position", "endpos"),
    ("seg.mean", "segment_mean", "segmean", "seg.cn", "log2", "value"),
)


def is_segments(header: list[str]) -> bool:
    is_placed = len(header) < 12 and all(find_column(header, *names) for names in _COLUMNS)
    is_of_genes = find_column(header[:1], *ANNOTATION_COLUMNS) and not find_column(
        header, "id", *SAMPLE_COLUMNS
    )
    return is_placed and not is_of_genes


def read_segments(cells: pd.DataFrame, mark: str | None, where: str) -> FileMatrix:
    """Bins are the same for any sample. X and Y are left out, or sex would be a subtype."""
    chromosome, *numbers = (cells[find_column(cells, *names)] for names in _COLUMNS)
    ids = cells[find_column(cells, *SAMPLE_COLUMNS, "id", "gdc_aliquot") or cells.columns[0]]
    start, end, ratio = (require_numbers(typed(c, mark, where), where) for c in numbers)
    number = pd.to_numeric(chromosome.str.lower().str.removeprefix("chr"), errors="coerce")
    is_kept = number.between(1, 22) & ratio.notna() & ids.notna() & ~ids.map(is_total)
    if (
        not is_kept.any()
        or not ((start >= 0) & (start <= end) & (end < _BIN * _BINS))[is_kept].all()
    ):
        raise InputError(f"{where}: its segments do not lie on human chromosomes 1 to 22.")
    codes, samples = pd.factorize(ids[is_kept])
    require_matrix(4 * 22 * _BINS, len(samples), where)
    sums, lengths = np.zeros((2, 22, _BINS, len(samples)))
    segments = pd.DataFrame({"on": number - 1, "start": start, "end": end + 1, "ratio": ratio})
    for sample, (on, first, last, value) in zip(codes, segments[is_kept].to_numpy(), strict=True):
        bins = np.arange(int(first) // _BIN, (int(last) - 1) // _BIN + 1)
        inside = np.minimum(last, (bins + 1) * _BIN) - np.maximum(first, bins * _BIN)
        sums[int(on), bins, sample] += inside * value
        lengths[int(on), bins, sample] += inside
    on, bins = np.nonzero(lengths.any(axis=2))
    with np.errstate(invalid="ignore"):
        values = (sums[on, bins] / lengths[on, bins]).astype(np.float32)
    names = [f"chr{c + 1:02}:{b:03}Mb" for c, b in zip(on, bins, strict=True)]
    return FileMatrix(pd.DataFrame({"feature": names}), list(samples), values, "features_in_rows")
