# The one rule that the client and the server must share.
add_library(scorenet_address STATIC src/address.cc)
target_include_directories(scorenet_address PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

target_compile_features(scorenet_address PUBLIC cxx_std_23)

add_library(scorenet_client STATIC src/channel.cc src/client.cc src/client_decisions.cc src/encoder_folder.cc src/grpc_connection.cc
                                   src/predictions.cc src/rows.cc)
add_library(scorenet::client ALIAS scorenet_client)
set_target_properties(scorenet_client PROPERTIES EXPORT_NAME client)
target_compile_features(scorenet_client PUBLIC cxx_std_23)
target_include_directories(scorenet_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(scorenet_client
  PUBLIC scorenet_api absl::status absl::statusor
  PRIVATE scorenet_address scorenet_stubs absl::cleanup absl::random_random absl::strings Threads::Threads)
scorenet_use_precompiled_headers(scorenet_client)

if(PROJECT_IS_TOP_LEVEL)
  add_executable(scorenet-example examples/quick_start.cc)
  target_link_libraries(scorenet-example PRIVATE scorenet::client)
  scorenet_use_precompiled_headers(scorenet-example)

  add_library(scorenet_synthetic STATIC examples/synthetic.cc)
  target_include_directories(scorenet_synthetic PUBLIC examples)
  target_link_libraries(scorenet_synthetic PUBLIC absl::str_format absl::strings)
  add_executable(scorenet-sample examples/sample.cc)
  target_link_libraries(scorenet-sample PRIVATE scorenet_synthetic)
endif()
