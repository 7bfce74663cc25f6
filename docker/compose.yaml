# PostgreSQL with pgvector, and the ctdb command pointed at it. docs/server.md shows its use.
name: ctdb

services:
  db:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: ctdb
      POSTGRES_DB: ctdb
      POSTGRES_PASSWORD: &password ${CTDB_PASSWORD:?choose a database password and set CTDB_PASSWORD to it}
      POSTGRES_INITDB_ARGS: --auth=scram-sha-256
    command:
      - postgres
      - --shared_buffers=512MB
      - --work_mem=64MB
      - --maintenance_work_mem=512MB
      - --max_wal_size=4GB
      - --random_page_cost=1.1
      - --jit=off
      # Errors, their details and failed statements can quote a note. In this ranking "log" lies above "error".
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    # Parallel queries and index builds outgrow Docker's 64 MB.
    shm_size: 1gb
    ports:
      - 127.0.0.1:${CTDB_PORT:-5432}:5432
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the server that the image runs while it sets up listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ctdb, --dbname=ctdb]
      interval: 2s
      timeout: 5s
      retries: 5
      start_period: 5m
    stop_grace_period: 2m
    restart: unless-stopped

  ctdb:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # A command, not a service: `up` leaves it out, and `run` starts it.
    profiles: [command]
    environment:
      CTDB_DATABASE_URL: postgresql://ctdb@db/ctdb
      # Apart from the URL, so that its special characters need no escaping.
      PGPASSWORD: *password
    # Docker would otherwise keep the output, which quotes notes.
    logging:
      driver: none
    volumes:
      - home:/var/lib/ctdb
    depends_on:
      db:
        condition: service_healthy

volumes:
  database:
  home:
