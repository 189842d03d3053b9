# gRPC's package looks for libraries with the C compiler.
enable_language(C)

# Protobuf's own package where it ships one (conda-forge), else CMake's module (Debian).
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(absl CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(Threads REQUIRED)
