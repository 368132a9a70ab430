# Dagster's services for one lake, with their history in PostgreSQL. See docs/team.md.
x-subtype: &subtype
  build: .
  user: ${LAKE_OWNER:-1000:1000}
  restart: unless-stopped
  init: true
  volumes:
    - ${SUBTYPE_LAKE:-./data_lake}:/lake
  configs:
    - source: workspace
      target: /workspace.yaml
    - source: instance
      target: /dagster/dagster.yaml
  environment:
    DAGSTER_HOME: /dagster
    SUBTYPE_POSTGRES_URL: postgresql+psycopg2://dagster:${POSTGRES_PASSWORD:?}@postgres/dagster
  depends_on:
    postgres: {condition: service_healthy}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: dagster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - history:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U dagster
      interval: 2s
      retries: 30
  code:
    <<: *subtype
    command: dagster code-server start -m subtype_assets.definitions --host 0.0.0.0 --port 4000
  daemon:
    <<: *subtype
    command: dagster-daemon run -w /workspace.yaml
  webserver:
    <<: *subtype
    command: dagster-webserver -w /workspace.yaml --host 0.0.0.0 --port 3000
    ports:
      - 127.0.0.1:3000:3000  # the UI has no login, so only a proxy on this host may reach it

configs:
  instance:
    content: |
      storage:
        postgres:
          postgres_url: {env: SUBTYPE_POSTGRES_URL}
      telemetry: {enabled: false}
      local_artifact_storage:
        module: dagster.core.storage.root
        class: LocalArtifactStorage
        config: {base_dir: /tmp/dagster}
      # What libraries print could quote patients' data, so it is not stored.
      compute_logs:
        module: dagster.core.storage.noop_compute_log_manager
        class: NoOpComputeLogManager
  workspace:
    content: |
      load_from:
        - grpc_server: {host: code, port: 4000, location_name: lake}

volumes:
  history:
