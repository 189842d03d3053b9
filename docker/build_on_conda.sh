#!/usr/bin/env bash
# Builds the server and the command line on conda-forge's libraries. Debian's libcsv-dev and libjs-chart.js
# must be installed, as conda-forge has neither.
# usage: build_on_conda.sh ENVIRONMENT_FOLDER BUILD_FOLDER [CMAKE FLAGS]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
prefix=$1

if ! cmp -s "$root/docker/environment.yml" "$prefix/environment.yml"; then
  micromamba create -qy -p "$prefix" -f "$root/docker/environment.yml"
  cp "$root/docker/environment.yml" "$prefix/"
fi
micromamba list -p "$prefix" | tail -n +3 >"$prefix/built-with.txt"
cp /usr/share/doc/libcsv3/copyright "$prefix/libcsv-copyright"
# Copied, so that no other header or library of Debian's comes into view.
cp -a /usr/include/csv.h "$prefix/include/"
cp -a /usr/lib/*/libcsv.so* "$prefix/lib/"

export PATH=$prefix/bin:$PATH
cmake -S "$root" -B "$2" -G Ninja --log-level=WARNING -Wno-dev -DCMAKE_PREFIX_PATH="$prefix" -DSCORENET_TESTS=OFF \
  -DCMAKE_BUILD_RPATH="$prefix/lib" -DSCORENET_NOTICES="$prefix/built-with.txt;$prefix/libcsv-copyright" "${@:3}"
cmake --build "$2" -j "$(nproc)" --target scorenet-server scorenet
