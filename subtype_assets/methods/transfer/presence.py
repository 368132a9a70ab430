"""Which subtypes a cohort really has, as opposed to a few stray calls."""

from subtype_assets.methods.arrays import Bools, Ints

MIN_PATIENTS = 5
MANY_PATIENTS = 30


def present_groups(sizes: Ints, discovery_sizes: Ints) -> Bools:
    """Those with 30 patients, or with 5 and at least half of their share in discovery."""
    is_common = 2 * sizes * discovery_sizes.sum() >= discovery_sizes * sizes.sum()
    return (sizes >= MANY_PATIENTS) | ((sizes >= MIN_PATIENTS) & is_common)
