# Build from the repository's root: docker build -f docker/Dockerfile -t scorenet .

FROM mambaorg/micromamba:2 AS micromamba

# Debian's gRPC predates several security fixes, so the image takes conda-forge's.
FROM debian:bookworm-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends binutils ca-certificates libcsv-dev libjs-chart.js
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY docker/environment.yml /src/docker/
RUN micromamba create -qy -p /opt/conda -f /src/docker/environment.yml && micromamba clean -qay \
 && cp /src/docker/environment.yml /opt/conda/
COPY . /src
RUN /src/docker/build_on_conda.sh /opt/conda /build \
 && /opt/conda/bin/cmake --install /build --prefix /opt/scorenet --component programs --strip

FROM debian:bookworm-slim
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin scorenet \
 && install -d -m 700 -o scorenet -g scorenet /data
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /opt/scorenet /opt/scorenet
ENV PATH=/opt/scorenet/bin:$PATH \
    SCORENET_LISTEN=0.0.0.0:50051 \
    SCORENET_HTTP=0.0.0.0:8080 \
    SCORENET_HEALTH=127.0.0.1:50052 \
    SCORENET_DATA_DIR=/data
USER 10001:10001
VOLUME /data
EXPOSE 50051 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["scorenet", "--server", "127.0.0.1:50052", "--plaintext", "health"]
ENTRYPOINT ["scorenet-server"]
