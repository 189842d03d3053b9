# Build from the repository's root: docker build -f docker/Dockerfile -t scorenet .

FROM mambaorg/micromamba:2 AS micromamba

# Debian's gRPC predates several security fixes, so the image takes conda-forge's.
FROM debian:bookworm-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends binutils ca-certificates libcsv-dev libjs-chart.js
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY docker/environment.yml /src/docker/
RUN micromamba create -qy -p /opt/conda -f /src/docker/environment.yml && micromamba clean -qay
COPY . /src
# Only the libraries that the two programs load go on.
RUN /src/docker/build_on_conda.sh /opt/conda /build -DCMAKE_INSTALL_RPATH='$ORIGIN/../lib' \
 && /opt/conda/bin/cmake --install /build --prefix /opt/scorenet --component programs \
 && mkdir /opt/scorenet/lib \
 && ldd /build/bin/scorenet-server /build/bin/scorenet | awk '$3 ~ "^/opt/conda" {print $3}' | sort -u \
    | xargs cp -L --no-clobber -t /opt/scorenet/lib \
 && strip --strip-unneeded /opt/scorenet/bin/* /opt/scorenet/lib/* \
 && micromamba list -p /opt/conda > /opt/scorenet/share/doc/scorenet/built-with.txt \
 && cp /usr/share/doc/libcsv3/copyright /opt/scorenet/share/doc/scorenet/libcsv-copyright

FROM debian:bookworm-slim
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin scorenet \
 && install -d -m 700 -o scorenet -g scorenet /data
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /opt/scorenet /opt/scorenet
ENV PATH=/opt/scorenet/bin:$PATH \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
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
