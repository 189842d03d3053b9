find_package(GTest REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(SQLite3 REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(scorenet_test_support STATIC ${support})
target_include_directories(scorenet_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(scorenet_test_support PUBLIC SCORENET_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                                                        SCORENET_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(scorenet_test_support PUBLIC scorenet::client scorenet_stubs scorenet_synthetic fmt::fmt GTest::gmock)

function(scorenet_suite name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;LINKS" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND /*_test.cc)
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_FOLDERS})
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 7)
  target_link_libraries(${name}_tests PRIVATE scorenet_test_support GTest::gtest_main ${ARG_LINKS})
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${name} TIMEOUT 900)
endfunction()

# gRPC is not built with ThreadSanitizer, so only the concurrent code that runs without it can be judged.
if(SCORENET_SANITIZE STREQUAL thread)
  scorenet_suite(unit FOLDERS base store registry LINKS scorenet_decisions scorenet_update)
  return()
endif()

add_library(scorenet_fuzz_targets STATIC fuzz/encoder_targets.cc fuzz/message_targets.cc fuzz/text_targets.cc)
target_include_directories(scorenet_fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(scorenet_fuzz_targets PRIVATE scorenet_bodies scorenet_registry scorenet_update scorenet_cli_io)
add_executable(scorenet-fuzz EXCLUDE_FROM_ALL fuzz/main.cc)
target_link_libraries(scorenet-fuzz PRIVATE scorenet_fuzz_targets -fsanitize=fuzzer)

scorenet_suite(unit FOLDERS base table kernels network subwords text transformer model analysis training store
                            registry client fuzz
               LINKS scorenet_fuzz_targets scorenet_decisions scorenet_update scorenet_cli_io hwy::hwy)
scorenet_use_precompiled_headers(unit_tests)
scorenet_suite(e2e FOLDERS e2e LINKS scorenet_standard SQLite3::SQLite3)
# These mostly wait for a server, and compile in half the time unoptimised.
target_compile_options(e2e_tests PRIVATE -O0)
target_compile_options(scorenet_test_support PRIVATE -O0)
add_dependencies(e2e_tests scorenet-server)
