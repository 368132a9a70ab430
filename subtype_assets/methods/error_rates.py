"""The error rates at which a result is called significant."""

ALPHA = 0.05  # the level of a single test
FDR = 0.05  # the false discovery rate among many
