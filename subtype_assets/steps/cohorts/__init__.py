"""A cohort's parts, read from its files, and its version."""
