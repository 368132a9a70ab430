"""The scale of a whole view, in which a few samples may have been left unlogged."""

import numpy as np

from subtype_assets.errors import Question
from subtype_assets.ingest.scales import Spread, is_background_corrected, require_scale
from subtype_assets.methods.checks.measured import LARGEST_LOG, unlogged_samples
from subtype_assets.methods.prepare.features import has_common_unit

_MOST_UNLOGGED = 0.1


def require_view_scale(values: np.ndarray, scale: str, where: str) -> None:
    require_scale(_without_unlogged(values) if scale == "log2" else values, scale, where)


def guess_scale(values: np.ndarray, where: str, is_assay: bool = False) -> str:
    """`is_assay` says that the features are known to be genes, probes or proteins."""
    spread = Spread.of(values, where)
    if spread.high > LARGEST_LOG and not spread.is_whole:
        highest = np.fmax.reduce(values, axis=1)
        if np.nanmedian(highest) < LARGEST_LOG / 2:
            if Spread.of(_without_unlogged(values), where).allows("log2"):
                return "log2"
            if is_assay:
                raise Question(
                    f"{where}: most samples look logged, but {(highest > LARGEST_LOG).sum():,} "
                    f"have values above {LARGEST_LOG}. Log those too, leave them out with "
                    "--ignore, or give the scale with --scale.",
                    "scale",
                    ("tpm", "numeric"),
                )
    if spread.looks_like != "numeric":
        return spread.looks_like
    if spread.low < 0 and all(is_background_corrected(row) for row in values if (row < 0).any()):
        return "tpm"
    is_logs = not spread.is_whole and max(spread.high, -spread.low) <= LARGEST_LOG
    is_ratios = is_logs and (is_assay or has_common_unit(values)) and not _is_standardised(values)
    return "log2" if is_ratios else "numeric"


def _without_unlogged(values: np.ndarray) -> np.ndarray:
    """A few unlogged samples are their own fault, not the scale's. Every study leaves them out."""
    is_stray = unlogged_samples(values, "log2")
    return values[~is_stray] if 0 < is_stray.mean() <= _MOST_UNLOGGED else values


def _is_standardised(values: np.ndarray) -> bool:
    some = np.ma.masked_invalid(values[:, :: 1 + values.shape[1] // 1000])
    return bool((abs(some.std(axis=0) - 1) < 0.05).filled(True).mean() > 0.9)
