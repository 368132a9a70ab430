"""Calls for new patients: how well they reproduce labels, and whether confidence is borne out."""
