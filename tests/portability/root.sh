# shellcheck shell=bash
# Bare Debian systems in folders, for the scripts beside this one.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
command -v debootstrap >/dev/null || apt-get install -qy debootstrap

# bootstrap SUITE makes $system.
bootstrap() {
  system=$scratch/$1
  debootstrap --variant=minbase "$1" "$system" >/dev/null
}

# Puts the committed files in $system, as /scorenet.
copy_checkout() { git -C "$root" archive --prefix=scorenet/ HEAD | tar -xC "$system"; }

# inside COMMAND... runs it in $system, with this machine's folders in $shared. The mounts end with it.
shared=()
inside() {
  # shellcheck disable=SC2016
  unshare --mount bash -ec '
    for folder in /proc /dev $2; do mkdir -p "$1$folder" && mount --rbind "$folder" "$1$folder"; done
    exec chroot "$1" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive "${@:3}"' \
    - "$system" "${shared[*]}" "$@"
}
