"""Simulated cohorts whose true structure is known."""
