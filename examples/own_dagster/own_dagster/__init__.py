"""A team's Dagster project, with a lake as its guest."""
