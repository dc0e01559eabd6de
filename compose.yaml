# PostgreSQL, web and worker. docs/how-to/containers.md says how to start it.
name: review-inbox

x-inbox: &inbox
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s # Time for an answer on its way to arrive.
  env_file:
    - path: inbox.env # Any other settings.
      required: false
  environment:
    REVIEW_INBOX_DATABASE_URL: postgresql://inbox@database:5432/inbox
    # Apart from the URL, in which its symbols would have to be encoded.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    # A proxy on the host arrives from Docker's own network.
    REVIEW_INBOX_TRUSTED_PROXIES: ${REVIEW_INBOX_TRUSTED_PROXIES:-10.0.0.0/8,172.16.0.0/12,192.168.0.0/16}
  volumes:
    - data:/data # The keys. The first start makes them, and both processes read them.

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: inbox
      POSTGRES_DB: inbox
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, on which it listens only once its first set-up is over.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "inbox"]
      interval: 5s
      start_period: 1m

  web:
    <<: *inbox
    command: ["serve", "--host", "0.0.0.0", "--port", "8000", "--no-worker"]
    ports:
      - "127.0.0.1:8000:8000" # Plain HTTP, so for this machine alone.
    depends_on:
      database:
        condition: service_healthy

  worker:
    <<: *inbox
    command: ["worker"]
    healthcheck:
      disable: true # The image's check asks the web server.
    depends_on:
      web:
        condition: service_healthy

volumes:
  data:
  database:
