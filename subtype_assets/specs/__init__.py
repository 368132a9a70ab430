"""Cohort and study YAML as validated models."""
