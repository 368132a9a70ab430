"""Which steps a lake has. The planner imports this, so nothing here loads pandas or NumPy."""
