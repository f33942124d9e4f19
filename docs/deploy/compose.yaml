name: command-composer

x-product: &product
  build: ../..
  restart: unless-stopped
  stop_grace_period: 40s
  environment:
    DATABASE_URL: postgresql://composer:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/composer
    REDIS_URL: redis://valkey:6379
    COMPOSER_SECRET_KEY: ${COMPOSER_SECRET_KEY:?set it to 50 or more random characters}
    COMPOSER_ROOT_PASSWORD: ${COMPOSER_ROOT_PASSWORD:?set the operator's password}
    COMPOSER_PUBLIC_URL: ${COMPOSER_PUBLIC_URL:?set it to the https address that users open}
    EMAIL_URL: ${EMAIL_URL:-}
    COMPOSER_EMAIL_FROM: ${COMPOSER_EMAIL_FROM:-}
  # Attachments. On more than one host, set COMPOSER_S3_BUCKET instead.
  volumes: [data:/data]
  depends_on:
    prepare: { condition: service_completed_successfully }
    valkey: { condition: service_started }

services:
  prepare:
    <<: *product
    command: prepare
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *product
    deploy: { replicas: 2 }

  worker:
    <<: *product
    command: worker
    deploy: { replicas: 2 }

  nginx:
    image: nginx:1.30
    restart: unless-stopped
    ports: ["443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./tls:/etc/nginx/tls:ro
    depends_on: [web]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: postgres -c max_locks_per_transaction=512 -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: composer
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
      POSTGRES_INITDB_ARGS: --locale-provider=icu --icu-locale=und
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U composer
      interval: 2s
      retries: 30

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: valkey-server --save ""

volumes:
  data:
  postgres:
