"""Whether a matrix's values can be on the scale declared for them."""

from dataclasses import dataclass

import numpy as np

from subtype_assets.errors import InputError

VIEW_OF_SCALE = {"counts": "mrna", "tpm": "mrna", "log2": "mrna", "beta": "methylation"}

_LOGS_BELOW = 25  # log2 of the largest counts in an RNA-seq library
_LINEAR_ABOVE = 50
_BLOCK_VALUES = 1_000_000


@dataclass(frozen=True)
class Spread:
    """What tells scales apart."""

    low: float
    high: float
    is_whole: bool
    sums_to_a_million: bool

    @classmethod
    def of(cls, values: np.ndarray, where: str) -> "Spread":
        low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
        if np.isnan(low):
            raise InputError(f"{where} holds no numbers. Check that it is the right file.")
        if np.isinf([low, high]).any():
            raise InputError(f"{where} holds infinite values, as log(0) gives. Use log2(x + 1).")
        step = max(1, _BLOCK_VALUES // values.shape[1])
        blocks = (values[start : start + step] for start in range(0, len(values), step))
        is_whole = not any((block > np.floor(block)).any() for block in blocks)
        is_per_million = not is_whole and all(abs(np.nansum(row) - 1e6) < 1e3 for row in values)
        return cls(low, high, is_whole, is_per_million)

    @property
    def looks_like(self) -> str:
        if self.low >= 0 and self.high <= 1:
            return "binary" if self.is_whole else "beta"
        if self.low >= 0 and self.high >= _LOGS_BELOW:
            return "counts" if self.is_whole else "tpm"
        is_centred = self.low < -self.high / 2
        return "numeric" if self.is_whole or is_centred or self.high > _LINEAR_ABOVE else "log2"

    def allows(self, scale: str) -> bool:
        is_linear = self.low >= 0 and (self.is_whole or self.high >= _LOGS_BELOW)
        return {
            "counts": is_linear and not self.sums_to_a_million,
            "tpm": is_linear,
            "log2": self.high <= _LINEAR_ABOVE,
            "beta": self.low >= 0 and self.high <= 1,
            "binary": self.low >= 0 and self.high <= 1 and self.is_whole,
            "qlq_items": self.low >= 0 and self.high <= 100,
        }.get(scale, True)


def is_background_corrected(sample: np.ndarray) -> bool:
    """Whether a sample holds unlogged intensities, of which the faint ones fell below zero."""
    below, above = sample[sample < 0], sample[sample > 0]
    return len(below) > 0 and above.max(initial=0) >= 500 and above.sum() > -3 * below.sum()


def raise_negatives(values: np.ndarray) -> int:
    """Set such samples' negative values to 0, in place, and count them."""
    count = 0
    for sample in filter(is_background_corrected, values if (values < 0).any() else ()):
        count += int((sample < 0).sum())
        sample[sample < 0] = 0
    return count


def require_scale(values: np.ndarray, scale: str, where: str) -> None:
    spread = Spread.of(values, where)
    if not spread.allows(scale):
        kind = "whole numbers" if spread.is_whole else "numbers with decimals"
        sign = "some negative" if spread.low < 0 else "none negative"
        size = 10 ** int(np.ceil(np.log10(max(spread.high, 1))))
        raise InputError(
            f"{where} is declared as {scale}, but its values ({kind}, {sign}, none above "
            f"{size:,}) look like {spread.looks_like}. Correct `scale`."
        )
