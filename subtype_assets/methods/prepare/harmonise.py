"""One view of several cohorts on one scale: normalised, and corrected for batch if need be."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from subtype_assets.methods.arrays import Bools, Floats, Ints, Texts
from subtype_assets.methods.prepare.batch import Decision, between_batch_share, decide
from subtype_assets.methods.prepare.combat import ComBat, guide_columns
from subtype_assets.methods.prepare.features import Preparation
from subtype_assets.methods.prepare.normalise import Normaliser
from subtype_assets.methods.prepare.pvca import pvca
from subtype_assets.methods.prepare.zeros import filled_features, without_zeros
from subtype_assets.methods.state import Fitted
from subtype_assets.methods.views import View


@dataclass(frozen=True)
class Harmonisation(Fitted):
    """A normaliser for each scale that the discovery cohorts came in, and any correction."""

    normalisers: dict[str, Normaliser]
    combat: ComBat | None = None

    @classmethod
    def normalise(
        cls, values: Floats, scales: Texts, lengths: Floats | None, keeps_zeros: bool = False
    ) -> tuple[Self, Floats]:
        """Learn to normalise, and do so. It may overwrite `values`. `scales` has each row's."""
        normalisers, parts = {}, {}
        for scale in np.unique(scales).tolist():
            own = _rows(values, scales == scale)
            filled = None if keeps_zeros else filled_features(own, scale)
            own = without_zeros(own, filled)
            normaliser = replace(Normaliser.fit(own, scale, lengths), filled=filled)
            normalisers[scale], parts[scale] = (
                normaliser.for_storage(own),
                normaliser.transform(own, overwrites=True),
            )
        if len(parts) == 1:
            return cls(normalisers), parts[scales[0]]
        for scale, part in parts.items():
            values[scales == scale] = part
        return cls(normalisers), values

    def transform(self, values: Floats, scale: str, batch: str) -> Floats:
        """New samples of one scale and of one of discovery's batches."""
        normalised = self.normalisers[scale].transform(values)
        if not self.combat:
            return normalised
        return self.combat.transform(normalised, np.full(len(values), batch))


def correct_batch(
    values: Floats,
    batch: Texts,
    guide: Ints | None,
    is_one_platform: bool,
    correct: bool | None,
    seed: int,
) -> tuple[Floats, ComBat | None, Decision]:
    """Measure batch, decide, and correct if that is the decision."""
    share = _batch_share(values, batch, guide, seed) if len(set(batch)) > 1 else 0.0
    decision = decide(batch, guide, share, is_one_platform, correct)
    if decision.action == "keep":
        return values, None, decision
    protected = guide_columns(guide) if guide is not None and decision.action == "protect" else None
    combat = ComBat.fit(values, batch, protected, shrinks=True)
    # The guide shapes the fit only, so a patient gets the same values here and from a release.
    return combat.transform(values, batch), combat, decision


def _batch_share(values: Floats, batch: Texts, guide: Ints | None, seed: int) -> float:
    """The larger of PVCA's share and the plain share between batch means."""
    complete = Preparation.fit(values).transform(values)
    factors: dict[str, Ints] = {"batch": np.unique(batch, return_inverse=True)[1]}
    factors |= {} if guide is None else {"guide": guide}
    shares = pvca(View("", complete), factors, seed).shares
    return float(np.fmax(shares["batch"], between_batch_share(complete, batch)))


def _rows(values: Floats, chosen: Bools) -> Floats:
    return values if chosen.all() else values[chosen]
