"""From cohorts to the matrices that a study analyses."""
