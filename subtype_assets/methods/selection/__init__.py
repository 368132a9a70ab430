"""Whether there are subtypes, how many, and how stable."""
