"""A release as a zip file for an auditor, and all that is written into it."""
