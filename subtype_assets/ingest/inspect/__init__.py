"""Working out a cohort's YAML from its files."""
