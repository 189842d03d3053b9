channels: [conda-forge, nodefaults]
dependencies:
  - gxx 16.*
  - cmake >=4.4
  - ninja
  - pkg-config
  # 1.86 drops the switch that keeps socket reads on the serving threads.
  - libgrpc >=1.83,<1.86
  - libprotobuf
  - libabseil
  - benchmark
  - cli11
  - eigen
  # Its Unicode version decides how text is folded and split, which stored models depend on.
  - icu 78.*
  - libarchive
  - libboost-headers
  - libcurl
  - libhwy
  - libpq
  - libsqlite
  - nlohmann_json
  - onednn * omp*
  - openssl
  - prometheus-cpp
  - simdjson
  - spdlog
  - xxhash
  - zlib
  - zstd
