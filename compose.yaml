# The service and its PostgreSQL. docs/install.md has the steps.
services:
  reconctl:
    build: .
    user: ${RECONCTL_USER:-1000:1000}
    environment:
      RECONCTL_DATABASE_URL: postgres://reconctl:${POSTGRES_PASSWORD:?put it in .env}@postgres/reconctl?sslmode=disable
    volumes:
      - ./config:/config
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 1m

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: reconctl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username reconctl
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
