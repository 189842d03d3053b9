scorenet_proto_library(scorenet_api MESSAGES
  scorenet/v1/rows.proto scorenet/v1/settings.proto scorenet/v1/evaluation.proto scorenet/v1/version.proto
  scorenet/v1/explanation.proto scorenet/v1/drift.proto scorenet/v1/decisions.proto scorenet/v1/scorenet.proto)
# wire/ has the little C++ about messages that both the client and the server need.
target_include_directories(scorenet_api PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
scorenet_proto_library(scorenet_stubs SERVICES scorenet/v1/scorenet.proto LINKS scorenet_api gRPC::grpc++)

if(NOT SCORENET_CLIENT_ONLY)
  find_package(nlohmann_json REQUIRED)
  add_library(scorenet_json STATIC wire/decision_json.cc wire/json.cc wire/prediction_json.cc)
  target_link_libraries(scorenet_json PUBLIC scorenet_api PRIVATE absl::str_format absl::strings absl::time nlohmann_json::nlohmann_json)
  scorenet_use_precompiled_headers(scorenet_json)

  scorenet_proto_library(scorenet_stored MESSAGES scorenet/stored/transformer.proto scorenet/stored/model.proto
                         LINKS scorenet_api)
  set(health grpc/health/v1/health.proto)
  scorenet_proto_library(scorenet_health MESSAGES ${health} SERVICES ${health} LINKS gRPC::grpc++)
  scorenet_proto_library(scorenet_inference MESSAGES inference/inference.proto)
  scorenet_proto_library(scorenet_reflection MESSAGES grpc/reflection/v1/reflection.proto)
  # Only tests and benchmarks need these stubs, as the server binds its methods by name.
  scorenet_proto_library(scorenet_standard SERVICES inference/inference.proto grpc/reflection/v1/reflection.proto
                         LINKS scorenet_health scorenet_inference scorenet_reflection)
endif()
