"""A reference network, and each case's departure from it."""
