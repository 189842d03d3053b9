scorenet_proto_library(scorenet_messages MESSAGES
  scorenet/v1/rows.proto scorenet/v1/settings.proto scorenet/v1/evaluation.proto scorenet/v1/version.proto
  scorenet/v1/explanation.proto scorenet/v1/drift.proto scorenet/v1/scorenet.proto)
scorenet_proto_library(scorenet_stubs SERVICES scorenet/v1/scorenet.proto LINKS scorenet_messages gRPC::grpc++)

if(NOT SCORENET_CLIENT_ONLY)
  scorenet_proto_library(scorenet_stored MESSAGES scorenet/stored/model.proto LINKS scorenet_messages)
  set(health grpc/health/v1/health.proto)
  scorenet_proto_library(scorenet_health MESSAGES ${health} SERVICES ${health} LINKS gRPC::grpc++)
  set(standard inference/inference.proto grpc/reflection/v1/reflection.proto grpc/reflection/v1alpha/reflection.proto)
  scorenet_proto_library(scorenet_standard MESSAGES ${standard} SERVICES ${standard} LINKS scorenet_health)
endif()
