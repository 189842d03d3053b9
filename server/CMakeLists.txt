find_package(PkgConfig REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# One library for a folder. Its headers are visible only to targets that link it, so an include
# against the order of the list below does not compile.
function(scorenet_folder folder)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  set(view ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${view}/server)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${view}/server/${folder} SYMBOLIC)
  add_library(scorenet_${folder} STATIC ${sources})
  target_include_directories(scorenet_${folder} PUBLIC ${view})
  target_link_libraries(scorenet_${folder} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

scorenet_folder(base PUBLIC absl::status absl::statusor absl::flat_hash_map absl::flat_hash_set fmt::fmt
                PRIVATE Eigen3::Eigen ICU::uc PkgConfig::xxhash spdlog::spdlog Threads::Threads)
scorenet_folder(table PUBLIC scorenet_base PRIVATE absl::strings absl::time ICU::uc nlohmann_json::nlohmann_json)
scorenet_folder(kernels PUBLIC scorenet_base PRIVATE hwy::hwy hwy::hwy_contrib)
# Tiles are arrays of vectors, which sizeless targets cannot hold; the others add nothing for floats.
target_compile_definitions(scorenet_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
scorenet_folder(network PUBLIC scorenet_kernels)
scorenet_folder(features PUBLIC scorenet_network scorenet_table scorenet_stored PRIVATE ICU::uc)
scorenet_folder(model PUBLIC scorenet_features)
scorenet_folder(analysis PUBLIC scorenet_model PRIVATE absl::time)
scorenet_folder(training PUBLIC scorenet_analysis)
scorenet_folder(store PUBLIC scorenet_base PRIVATE PkgConfig::libpq SQLite::SQLite3)
scorenet_folder(registry PUBLIC scorenet_analysis scorenet_store PRIVATE spdlog::spdlog)
scorenet_folder(rpc PUBLIC scorenet_registry scorenet_training scorenet_stubs scorenet_standard
                PRIVATE scorenet_address absl::synchronization Eigen3::Eigen OpenSSL::Crypto prometheus-cpp::pull spdlog::spdlog)
target_compile_definitions(scorenet_rpc PUBLIC SCORENET_VERSION="${PROJECT_VERSION}")

find_package(CLI11 REQUIRED)
add_executable(scorenet-server main.cc logging.cc)
target_link_libraries(scorenet-server PRIVATE scorenet_rpc CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
