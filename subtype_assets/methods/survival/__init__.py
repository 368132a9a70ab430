"""Time-to-event estimates and tests."""
