"""Simulated cohorts and studies, written as the files that a user would bring."""
