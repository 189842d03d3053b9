# Most files spend a third of their compile time on the same library headers, so those are compiled once. Without
# SCORENET_UNITY they are not, and each file must have the includes that it needs.
function(scorenet_use_precompiled_headers)
  if(NOT CMAKE_UNITY_BUILD OR SCORENET_CLIENT_ONLY)
    return()
  endif()
  if(NOT TARGET scorenet_precompiled)
    file(GENERATE OUTPUT ${SCORENET_GENERATED}/empty.cc CONTENT "")
    add_library(scorenet_precompiled OBJECT ${SCORENET_GENERATED}/empty.cc)
    set_target_properties(scorenet_precompiled PROPERTIES UNITY_BUILD OFF)
    target_link_libraries(scorenet_precompiled PUBLIC absl::statusor absl::flat_hash_map protobuf::libprotobuf)
    # Programs would otherwise get -fPIE, and every user must have the same flags. ccache needs the second.
    target_compile_options(scorenet_precompiled PUBLIC -fPIC -pthread $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
    # Only what nearly every file includes, as each file instantiates the templates that these headers use.
    target_precompile_headers(scorenet_precompiled PRIVATE <algorithm> <cmath> <functional> <map> <span>
      <absl/container/flat_hash_map.h> <absl/status/statusor.h> <google/protobuf/struct.pb.h>)
  endif()
  foreach(target ${ARGN})
    target_link_libraries(${target} PRIVATE $<BUILD_LOCAL_INTERFACE:scorenet_precompiled>)
    target_precompile_headers(${target} REUSE_FROM scorenet_precompiled)
  endforeach()
endfunction()
