"""Ways to combine base partitions into one."""
