"""Calling subtypes in patients who took no part in discovery."""
