"""Steps as Dagster assets, with their checks, jobs, sensor and schedules."""
