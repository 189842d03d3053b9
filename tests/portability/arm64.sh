#!/usr/bin/env bash
# Cross-compiles for arm64, and runs the kernels' tests and the stored fixtures under qemu-user. It builds in Debian
# testing, which has a cross-compiler of GCC 16. Run `./run check` first, for its Python.
# shellcheck source=tests/portability/root.sh
source "$(dirname "$0")/root.sh"
cmake=$(realpath "$(command -v cmake)")
shared=("$(dirname "$cmake")/..")
shared=("$(realpath "${shared[0]}")")
bootstrap testing
copy_checkout
inside sh -ec 'dpkg --add-architecture arm64 && apt-get update -q'
inside apt-get install -qy --no-install-recommends g++-16-aarch64-linux-gnu ninja-build pkgconf:arm64 qemu-user \
  protobuf-compiler-grpc libcli11-dev libeigen3-dev libjs-chart.js nlohmann-json3-dev \
  {lib{grpc++,protobuf,absl,archive,boost,csv,dnnl,fmt,hwy,icu,pq,simdjson,spdlog,sqlite3,ssl,xxhash,curl4-openssl,zstd,gtest,gmock},prometheus-cpp,zlib1g}-dev:arm64
inside env PKG_CONFIG=aarch64-linux-gnu-pkgconf "$cmake" -S /scorenet -B /build -G Ninja -DCMAKE_SYSTEM_NAME=Linux \
  -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc-16 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++-16
inside ninja -C /build -j "$(nproc)" unit_tests scorenet-server
inside qemu-aarch64 /build/tests/unit_tests --gtest_brief=1 --gtest_filter='*Kernels*:*Gradient*:*Bert*:*Parts*'

# Debian links qemu statically, so it runs outside too.
cat >"$scratch/server" <<END
#!/bin/sh
exec "$system/usr/bin/qemu-aarch64" -L "$system" -E LD_LIBRARY_PATH="$system/usr/lib/aarch64-linux-gnu" "$system/build/bin/scorenet-server" "\$@"
END
chmod +x "$scratch/server"
SCORENET_TEST_SERVER=$scratch/server "$root/run" check tests/checks/test_fixtures.py -k 'not postgresql'
