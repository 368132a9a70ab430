"""What a study claims, as records. Every page, the terminal and Dagster print these."""
