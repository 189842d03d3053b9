# Two replicas on one PostgreSQL, published on this machine's loopback only. From the repository's root:
#   export SCORENET_TOKEN=$(openssl rand -hex 32) POSTGRES_PASSWORD=$(openssl rand -hex 32)
#   docker compose -f docker/compose.yaml up --build
#   scorenet --server 127.0.0.1:50051,127.0.0.1:50053 list
# The console is at http://127.0.0.1:8080/. Keep both values: the database remembers its password.
name: scorenet

x-replica: &replica
  build: {context: .., dockerfile: docker/Dockerfile}
  environment:
    SCORENET_DATABASE: postgresql://scorenet@database/scorenet
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a new secret}
    SCORENET_ADMIN_TOKEN: ${SCORENET_TOKEN:?set it to a new secret}
    # Nothing leaves this machine. To publish further, replace this with SCORENET_TLS_CERT and SCORENET_TLS_KEY.
    SCORENET_ALLOW_PLAINTEXT: "true"
  depends_on:
    database: {condition: service_healthy}
  cpus: 2
  mem_limit: 4g
  restart: unless-stopped

services:
  first:
    <<: *replica
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
  second:
    <<: *replica
    ports: ["127.0.0.1:50053:50051", "127.0.0.1:8081:8080"]
  database:
    image: postgres:15
    environment:
      POSTGRES_USER: scorenet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a new secret}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=scorenet]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
