# A production install on one host. Its settings come from the .env file beside this one: see docs/guides/operations.md.
name: casemanager

x-casemanager: &casemanager
  image: casemanager
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  env_file:
    - { path: .env, required: false }
  environment:
    CASEMANAGER_URL: ${CASEMANAGER_URL:?Set it in docker/.env}
    CASEMANAGER_SECRET_KEY: ${CASEMANAGER_SECRET_KEY:?Set it in docker/.env}
    CASEMANAGER_LOG_FORMAT: ${CASEMANAGER_LOG_FORMAT:-json}
    CASEMANAGER_LOG_LEVEL: ${CASEMANAGER_LOG_LEVEL:-info}
    DATABASE_URL: postgres://casemanager:${POSTGRES_PASSWORD:?Set it in docker/.env}@postgres:5432/casemanager
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in docker/.env}@redis:6379/0
  depends_on:
    setup: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
  logging: &rotated
    driver: local

x-health-file: &health-file
  test: [CMD-SHELL, "find /tmp/healthy -mmin -1 | grep -q ."]
  interval: 30s
  start_period: 60s

services:
  setup:
    <<: *casemanager
    build: { context: .., dockerfile: docker/Dockerfile }
    command: [casemanager, setup]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *casemanager
    command: [casemanager, web, --host, 0.0.0.0, --port, "8000", --processes, "2"]
    stop_grace_period: 15s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz', timeout=8)"]
      interval: 15s
      start_period: 60s

  quick-worker:
    <<: *casemanager
    command: [casemanager, worker, quick, --health-file, /tmp/healthy]
    healthcheck: *health-file

  bulk-worker:
    <<: *casemanager
    command: [casemanager, worker, bulk, --health-file, /tmp/healthy]
    healthcheck: *health-file
    deploy:
      replicas: ${BULK_WORKERS:-2}

  scheduler:
    <<: *casemanager
    command: [casemanager, scheduler, --health-file, /tmp/healthy]
    healthcheck: *health-file

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, shared_buffers=1GB, -c, max_wal_size=8GB, -c, max_connections=200,
      # Its log would otherwise repeat the values of any statement that fails.
      -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    shm_size: 1gb
    environment:
      POSTGRES_USER: casemanager
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in docker/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, casemanager]
      interval: 5s
      start_period: 60s
    logging: *rotated

  # It keeps nothing on disk: every job is a row in PostgreSQL, and lost messages are sent again.
  redis:
    image: redis:7.2-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in docker/.env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in docker/.env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
    logging: *rotated

  proxy:
    image: caddy:2-alpine
    restart: unless-stopped
    ports: ["80:80", "443:443", "443:443/udp"]  # Caddy offers HTTP/3, which is UDP.
    environment:
      CASEMANAGER_URL: ${CASEMANAGER_URL:?Set it in docker/.env}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 15s
    logging: *rotated

volumes:
  data:
  postgres:
  certificates:
