"""Base partitions, their consensus, and how far it can be trusted."""
