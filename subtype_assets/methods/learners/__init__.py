"""Base clusterings, behind one interface."""
