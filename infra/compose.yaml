# A team's services on one host. Start them with infra/up, which writes the .env that this reads.
name: vidcodex

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: {driver: local}  # It rotates.

x-vidcodex: &vidcodex
  <<: *service
  image: vidcodex
  pull_policy: never  # It is built here. That name in a registry would be a stranger's.

x-ray-node: &ray-node
  <<: *vidcodex
  shm_size: 11gb  # A limit, not a reservation. With less, Ray may keep its objects on disk.

x-ray-settings: &ray-settings
  RAY_AUTH_MODE: token
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?run infra/up}

x-s3-settings: &s3-settings
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"
  AWS_ENDPOINT_URL: http://s3:8333

x-patience: &patience
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 5m

x-archivist: &archivist
  profiles: [tools]
  image: debian:12.15-slim
  network_mode: none
  logging: {driver: none}  # Or Docker would keep a copy of the archive as a log.
  volumes:
    - ./services/archive:/archive:ro
    - postgres:/state/postgres
    - s3:/state/s3

services:
  postgres:
    <<: *service
    image: postgres:18.6
    user: "999:999"
    entrypoint: [/start]
    stop_signal: SIGINT  # On SIGTERM, it would wait for every client to leave.
    stop_grace_period: 1m
    shm_size: 256mb
    environment:
      PGDATA: /var/lib/postgresql/cluster
      PGHOST: /tmp
      MLFLOW_DB_PASSWORD: ${MLFLOW_DB_PASSWORD:?run infra/up}
      PREFECT_DB_PASSWORD: ${PREFECT_DB_PASSWORD:?run infra/up}
    volumes:
      - ./services/postgres:/start:ro
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host, 127.0.0.1]

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    user: "1000:1000"
    entrypoint: [/start]
    stop_grace_period: 1m
    environment:
      S3_CERTIFICATE: ${S3_CERTIFICATE:?run infra/up}
      S3_DVC_SECRET: ${S3_DVC_SECRET:?run infra/up}
      S3_MLFLOW_SECRET: ${S3_MLFLOW_SECRET:?run infra/up}
    ports: ["127.0.0.1:${S3_PORT:-8333}:8333"]
    volumes:
      - ./services/s3:/start:ro
      - s3:/data
    healthcheck:
      <<: *patience
      test:
        - CMD-SHELL
        - test -e /tmp/buckets-made && wget -q -O /dev/null http://127.0.0.1:8333/healthz

  mlflow:
    <<: *vidcodex
    build: {context: .., target: training}  # For all that use this image.
    command: >-
      mlflow server --app-name basic-auth --host 0.0.0.0 --port 5000
      --workers ${MLFLOW_WORKERS:-1}
      --backend-store-uri postgresql+psycopg://mlflow@postgres/mlflow
      --artifacts-destination s3://mlflow
      --allowed-hosts mlflow:5000,localhost:*,127.0.0.1:*${MLFLOW_PUBLIC_HOST:+,$MLFLOW_PUBLIC_HOST}
    environment:
      <<: *s3-settings
      AWS_ACCESS_KEY_ID: mlflow
      AWS_SECRET_ACCESS_KEY: ${S3_MLFLOW_SECRET:?run infra/up}
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_PASSWORD:?run infra/up}
      MLFLOW_AUTH_CONFIG_PATH: /etc/mlflow.ini
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SIGNING_KEY:?run infra/up}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"  # Those jobs are for language models.
      PGPASSWORD: ${MLFLOW_DB_PASSWORD:?run infra/up}  # Not in the URI, which gets logged.
    ports: ["127.0.0.1:${MLFLOW_PORT:-5000}:5000"]
    volumes:
      - ./services/mlflow.ini:/etc/mlflow.ini:ro
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, curl, --fail, --silent, http://127.0.0.1:5000/health]

  prefect:
    <<: *vidcodex
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PGPASSWORD: ${PREFECT_DB_PASSWORD:?run infra/up}
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?run infra/up}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:${PREFECT_PORT:-4200}
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect@postgres/prefect
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/ui
    ports: ["127.0.0.1:${PREFECT_PORT:-4200}:4200"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, curl, --fail, --silent, http://127.0.0.1:4200/api/ready]

  ray-head:
    <<: *ray-node
    command: ray-node --head --port 6379 --num-cpus 0 --num-gpus 0
    environment: *ray-settings
    healthcheck:
      <<: *patience
      test: [CMD, ray, health-check, --address, ray-head:6379]

  # It gets its code and data from the driver, so it has no volume, and no secret but the token.
  ray-worker:
    <<: *ray-node
    command: >-
      ray-node --address ray-head:6379 --node-manager-port 6380
      ${RAY_WORKER_CPUS:+--num-cpus $RAY_WORKER_CPUS}
    environment: *ray-settings
    deploy:
      replicas: ${RAY_WORKERS:-1}
    depends_on:
      ray-head: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, bash, -c, ": < /dev/tcp/$$HOSTNAME/6380"]

  prefect-worker:
    <<: *ray-node
    command: flow-worker --address ray-head:6379
    user: ${PROJECT_OWNER:?run infra/up}
    environment:
      <<: [*ray-settings, *s3-settings]
      AWS_ACCESS_KEY_ID: dvc
      AWS_SECRET_ACCESS_KEY: ${S3_DVC_SECRET:?run infra/up}
      DVC_SITE_CACHE_DIR: /cache/dvc
      DVC_SYSTEM_CONFIG_DIR: /etc/dvc
      MLFLOW_TRACKING_PASSWORD: ${MLFLOW_PASSWORD:?run infra/up}
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: admin
      PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?run infra/up}
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_WORKER_WEBSERVER_HOST: 127.0.0.1
      RAY_ADDRESS: ray-head:6379
    volumes:
      # At the host's own path, since a project names its table and videos by theirs.
      - ${DATA:?run infra/up}:${DATA}:ro
      - ${PROJECT:?run infra/up}:/project
      - ./services/dvc.ini:/etc/dvc/config:ro
      - cache:/cache
    depends_on:
      mlflow: {condition: service_healthy}
      prefect: {condition: service_healthy}
      ray-worker: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, curl, --fail, --silent, http://127.0.0.1:8080/health]

  backup:
    <<: *archivist
    entrypoint: [/archive, write]

  restore:
    <<: *archivist
    entrypoint: [/archive, read]

volumes:
  postgres:
  s3:
  cache:
