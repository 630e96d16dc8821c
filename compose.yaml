# The scaled size. docs/deployment.md says what to put in .env.
name: watchdesk

x-desk: &desk
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than any call to a target may take, so that a restart leaves no outcome unknown.
  stop_grace_period: 70s
  env_file: .env
  environment:
    DATABASE_URL: postgresql://watchdesk:${POSTGRES_PASSWORD:?set it in .env}@postgres/watchdesk
    REDIS_URL: redis://redis/0
  # They share the generated keys.
  volumes: ["home:/var/lib/watchdesk"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *desk
    command: [web, --host, 0.0.0.0, --workers, "2"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz/web')"]
      start_period: 60s
  triage:
    <<: *desk
    command: [worker, triage]
  outbound:
    <<: *desk
    command: [worker, outbound]
  model:
    <<: *desk
    command: [worker, model]
    profiles: [model]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: watchdesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, watchdesk]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  home:
  postgres:
