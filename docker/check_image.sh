#!/usr/bin/env bash
# Builds the real Dockerfile without a Docker engine or a registry, then trains, restarts and predicts in it.
# Its two base images are stood in for by a debootstrapped Debian and by this machine's micromamba.
# usage, as root: check_image.sh FOLDER_OF_SCORENET_SAMPLE
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker
buildah() { command buildah --storage-driver vfs --root "$scratch/storage" --runroot "$scratch/state" "$@"; }
fail() { echo "image check: $1" >&2 && exit 1; }
server_pid() { pgrep -u 10001 -x scorenet-server; }
trap 'server_pid | xargs -r kill || true; wait; rm -rf --one-file-system "$scratch"' EXIT

# commit_as NAME FROM TO
commit_as() {
  local container
  container=$(buildah from scratch)
  buildah copy -q "$container" "$2" "$3"
  buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
  buildah commit -q --rm "$container" "$1" >/dev/null
}

base=$scratch/base
debootstrap --variant=minbase bookworm "$base" >/dev/null
# As in the slim image.
rm -rf "$base"/usr/share/{doc,info,locale,man}/* "$base"/var/cache/apt/{archives/*.deb,*.bin} "$base"/var/lib/apt/lists/*
# A network that inspects TLS needs this machine's extra authorities.
mkdir -p "$base/usr/local/share"
cp -r /usr/local/share/ca-certificates "$base/usr/local/share/"
commit_as debian:bookworm-slim "$base" /
commit_as mambaorg/micromamba:2 "$(command -v micromamba)" /bin/micromamba
buildah bud --pull-never -f "$root/docker/Dockerfile" -t scorenet "$root"

container=$(buildah from --pull-never scorenet)
megabytes=$(du -sm "$(buildah mount "$container")" | cut -f1)
((megabytes < 250)) || fail "the image has $megabytes MB"
inside() { buildah run "$container" -- env SCORENET_TOKEN=token-of-the-image-check "$@"; }
start() {
  inside SCORENET_ADMIN_TOKEN=token-of-the-image-check scorenet-server --listen 127.0.0.1:50051 \
    --http 127.0.0.1:8080 </dev/null &
  server=$!
  for _ in {1..50}; do
    inside scorenet --server 127.0.0.1:50052 --plaintext health 2>/dev/null && return
    sleep 0.2
  done
  fail "the server did not become healthy"
}
predict() { "$1/scorenet-sample" loans 5 2 | inside scorenet predict loans -; }

[[ $(inside id -u) == 10001 ]] || fail "it runs as another user"
[[ $(inside scorenet-server 2>&1) == *--allow-unauthenticated* ]] || fail "it would serve a network unprotected"
start
"$1/scorenet-sample" loans 2000 | inside scorenet train loans - --label status
before=$(predict "$1")
[[ $(curl -s --noproxy '*' http://127.0.0.1:8080/) == *"<title>Scorenet"* ]] || fail "it has no console"
inside scorenet backup -o - >"$scratch/backup"
kill "$(server_pid)"
wait "$server" || fail "the server did not stop cleanly"
inside sh -c 'rm /data/*'
inside scorenet-server --restore - <"$scratch/backup"
start
[[ $(predict "$1") == "$before" && $before == *p_bad* ]] || fail "the answers changed with the restore"
echo "The image has $megabytes MB, and passed."
