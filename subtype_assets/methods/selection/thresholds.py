"""How large, and how far apart, clusters must be to count as subtypes."""

from math import ceil

# Halving one cloud leaves its halves 2.7 standard deviations apart, or 3.5 if it is uniform.
DISTINCT = 4.0


def default_min_size(n_patients: int) -> int:
    """The fewest patients that make a subtype: 3% of the cohort, and at least five."""
    return max(5, ceil(0.03 * n_patients))
