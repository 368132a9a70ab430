"""The science: arrays in, arrays out. No Dagster, no files, no plots."""
