"""Patient subtypes that can be defended, as Dagster assets."""
