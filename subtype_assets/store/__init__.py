"""Objects, ledger and planner. Knows no biology."""
