"""A study's analysis plan, and whether it was kept to."""
