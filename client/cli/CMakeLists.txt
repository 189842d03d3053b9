find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
# It is LGPL, so it is linked dynamically.
find_library(CSV_LIBRARY libcsv.so REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

file(GLOB input_sources CONFIGURE_DEPENDS input/*.cc)
file(GLOB output_sources CONFIGURE_DEPENDS output/*.cc)
add_library(scorenet_cli_io STATIC ${input_sources} ${output_sources})
target_include_directories(scorenet_cli_io PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(scorenet_cli_io SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(scorenet_cli_io
  PUBLIC scorenet::client scorenet_json fmt::fmt
  PRIVATE absl::cleanup absl::strings absl::time ${CSV_LIBRARY} ICU::uc LibArchive::LibArchive nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_executable(scorenet commands.cc decision_commands.cc flags.cc health.cc hub.cc main.cc settings_flags.cc)
target_include_directories(scorenet PRIVATE ..)
target_compile_definitions(scorenet PRIVATE SCORENET_VERSION="${PROJECT_VERSION}")
target_link_libraries(scorenet PRIVATE scorenet_cli_io scorenet_health CLI11::CLI11 CURL::libcurl)
scorenet_use_precompiled_headers(scorenet_cli_io)
# The work on rows is in the libraries, and CLI11 is slow to optimise.
target_compile_options(scorenet PRIVATE -Og)
