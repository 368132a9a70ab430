"""Whether to correct for batch: only where that cannot erase the biology."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import Bools, Floats, Ints, Texts, cross_table
from subtype_assets.methods.blocks import moments

NEGLIGIBLE_SHARE = 0.05

# A guide level occurs in a batch from this many patients, or this share of the batch. A stray
# patient or two would otherwise carry the whole estimate of what is biology.
_ENOUGH_PATIENTS = 5
_ENOUGH_OF_BATCH = 0.1
_CHOICES = "set `correct: true` to remove the difference, or `correct: false` to keep it."


@dataclass(frozen=True)
class Decision:
    """`keep` the values, `correct` them, or correct them and `protect` the guide; and why."""

    action: Literal["keep", "correct", "protect"]
    reason: str


def decide(
    batch: Texts, guide: Ints | None, share: float, is_one_platform: bool, correct: bool | None
) -> Decision:
    """What to do about batch, given the share of variance that it holds.

    Parameters
    ----------
    batch
        Each patient's batch, by name.
    guide
        Each patient's known group, from 0, or -1 if unknown; None without a guide.
    share
        The share of variance that batch holds.
    is_one_platform
        Whether all batches were measured on the same platform.
    correct
        The study's own choice, or None to let the data decide.

    Returns
    -------
    Decision
        The `action`, which is "keep", "correct" or "protect", and the `reason` in words.

    Raises
    ------
    InputError
        If the data cannot settle it, or a batch has one patient.

    Examples
    --------
    >>> batch = np.tile(["north", "south"], 30)
    >>> decide(batch, labels, share=0.4, is_one_platform=True, correct=None).action
    'protect'
    """
    _, codes, sizes = np.unique(batch, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return Decision("keep", "All patients are in one batch, so there is nothing to correct.")
    measured = f"Batch holds {share:.1%} of the variance"
    if np.isnan(share):
        measured = "Batch's share of the variance could not be measured"
    if correct is False:
        return Decision("keep", f"{measured}. It is not corrected, as `correct: false` asks.")
    check_batch_sizes(sizes)
    if correct is None and share < NEGLIGIBLE_SHARE:
        return Decision("keep", f"{measured}, under {NEGLIGIBLE_SHARE:.0%}, and is not corrected.")
    if guide is None or guide.max() < 0:
        if correct:
            return Decision(
                "correct",
                f"{measured}. It is corrected, as `correct: true` asks. With no guide, any real "
                "difference between the batches' patients is removed too.",
            )
        raise InputError(
            f"{measured}, which may be technical or biological. Name a `guide`, a known grouping "
            f"that occurs across batches; or {_CHOICES}"
        )
    table = cross_table(codes, guide)
    occurs = table >= np.minimum(_ENOUGH_PATIENTS, _ENOUGH_OF_BATCH * sizes)[:, None]
    return _decide_with_guide(occurs, measured, is_one_platform, bool(correct))


def _decide_with_guide(
    occurs: Bools, measured: str, is_one_platform: bool, is_forced: bool
) -> Decision:
    if _links_all_batches(occurs):
        return Decision(
            "protect",
            f"{measured}. The guide occurs across batches, so batch is corrected with the guide "
            "protected.",
        )
    if is_forced:
        return Decision(
            "correct",
            f"{measured}. It is corrected, as `correct: true` asks. The guide does not occur "
            "across all batches and cannot be protected, so its differences are removed too.",
        )
    coincides = occurs.any(axis=1).all() and occurs.sum(axis=0).max() == 1
    if coincides and is_one_platform:
        return Decision(
            "keep",
            f"{measured}, but coincides with the guide on one platform, so it is not corrected. "
            "A technical difference between the batches cannot be told apart from a real "
            "difference between the guide's groups.",
        )
    obstacle = (
        "it coincides with the guide, and the batches are on different platforms"
        if coincides
        else "the guide does not link all the batches"
    )
    raise InputError(
        f"{measured}, but {obstacle}. Name a `guide` that occurs across batches; or {_CHOICES}"
    )


def _links_all_batches(occurs: Bools) -> bool:
    reached = np.arange(len(occurs)) == 0
    for _ in occurs:
        reached |= occurs[:, occurs[reached].any(axis=0)].any(axis=1)
    return bool(reached.all())


def check_batch_sizes(sizes: Ints) -> None:
    """Refuse a batch of one patient, which is also what a continuous column gives."""
    if sizes.min() > 1:
        return
    distinct, counts = np.unique(sizes, return_counts=True)
    listed = ", ".join(f"{count} of size {n}" for n, count in zip(distinct, counts, strict=True))
    advice = (
        "Batch looks like a continuous measurement or an id: name a grouping instead."
        if counts[0] > max(2, len(sizes) / 2)
        else "Give those patients another batch, leave them out, or set `correct: false`."
    )
    raise InputError(f"A batch needs at least two patients. The batches are: {listed}. {advice}")


def between_batch_share(values: Floats, batch: Texts) -> float:
    """The share of all variance that lies between batch means, beyond chance (epsilon squared).

    PVCA correlates patients, so it is blind to a batch that moves every feature by the same
    amount. This is not: give `decide` the larger of the two.

    Parameters
    ----------
    values
        Patients by features.
    batch
        Each patient's batch, by name.

    Returns
    -------
    float
        From 0 to 1; NaN if nothing varies.

    Examples
    --------
    >>> batch = np.tile(["north", "south"], 30)
    >>> round(between_batch_share(values + 2 * (batch == "south")[:, None], batch), 1)
    0.4
    """
    whole = moments(values)
    within = [moments(values[batch == name]) for name in np.unique(batch)]
    freedom = sum(np.maximum(part.counts - 1, 0) for part in within)
    testable = freedom > 0
    total = whole.variances[testable].sum()
    if total == 0:
        return float("nan")
    squares = np.sum([part.squares for part in within], axis=0)
    return max(0.0, float(1 - (squares / np.maximum(freedom, 1))[testable].sum() / total))
