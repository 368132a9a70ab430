# The team's instance. For PostgreSQL, add:
#   storage: {postgres: {postgres_url: {env: DAGSTER_POSTGRES_URL}}}
telemetry:
  enabled: false
