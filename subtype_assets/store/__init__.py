"""Objects, ledger, planner and SQL views. Knows no biology."""
