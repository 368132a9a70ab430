"""Treatment against control, overall and within each group."""
