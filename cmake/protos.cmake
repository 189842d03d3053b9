set(SCORENET_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${SCORENET_GENERATED})

# All that is generated, for tools that read the sources without building them.
add_custom_target(scorenet_headers)

# A library of the C++ generated from files under proto/: their MESSAGES, and the stubs of their SERVICES.
function(scorenet_proto_library target)
  cmake_parse_arguments(ARG "" "" "MESSAGES;SERVICES;LINKS" ${ARGN})
  set(root ${PROJECT_SOURCE_DIR}/proto)
  file(GLOB imports ${root}/scorenet/v1/*.proto)
  set(MESSAGES_suffix pb)
  set(MESSAGES_flags --cpp_out=${SCORENET_GENERATED})
  set(SERVICES_suffix grpc.pb)
  set(SERVICES_flags --grpc_out=${SCORENET_GENERATED}
                     --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  add_library(${target} STATIC)
  foreach(kind MESSAGES SERVICES)
    foreach(file ${ARG_${kind}})
      string(REGEX REPLACE "proto$" ${${kind}_suffix} stem ${SCORENET_GENERATED}/${file})
      add_custom_command(
        OUTPUT ${stem}.cc ${stem}.h
        COMMAND protobuf::protoc -I ${root} ${${kind}_flags} ${root}/${file}
        DEPENDS ${root}/${file} ${imports}
        VERBATIM)
      target_sources(${target} PRIVATE ${stem}.cc)
      if(kind STREQUAL MESSAGES)
        # Each has file-level names that the others have too.
        set_source_files_properties(${stem}.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
      endif()
    endforeach()
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${SCORENET_GENERATED}>
                                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_options(${target} PRIVATE -w)
  scorenet_use_precompiled_headers(${target})
  add_dependencies(scorenet_headers ${target})
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf ${ARG_LINKS})
endfunction()
