include(${CMAKE_CURRENT_LIST_DIR}/grpc.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/scorenet-targets.cmake)
