find_package(benchmark REQUIRED)

add_executable(scorenet-bench-score score.cc)
target_link_libraries(scorenet-bench-score PRIVATE scorenet_messages scorenet_registry benchmark::benchmark ${CMAKE_DL_LIBS})

add_executable(scorenet-bench-trees trees.cc)
target_link_libraries(scorenet-bench-trees PRIVATE scorenet_boosting)

add_executable(scorenet-bench-encoder encoder.cc)
target_link_libraries(scorenet-bench-encoder PRIVATE scorenet_messages scorenet_registry)

add_executable(scorenet-bench-peer peer_server.cc)
target_link_libraries(scorenet-bench-peer PRIVATE scorenet_grpc scorenet_stubs scorenet_standard ${CMAKE_DL_LIBS})

add_executable(scorenet-bench-load load.cc)
target_link_libraries(scorenet-bench-load PRIVATE scorenet::client scorenet_stubs scorenet_standard)

foreach(target scorenet-bench-score scorenet-bench-peer)
  target_include_directories(${target} SYSTEM PRIVATE ${SCORENET_ONNX_RUNTIME_HEADERS})
endforeach()
add_custom_target(benchmarks DEPENDS scorenet-bench-score scorenet-bench-trees scorenet-bench-encoder scorenet-bench-peer
                                     scorenet-bench-load)
