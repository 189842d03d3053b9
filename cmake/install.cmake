include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/scorenet)
install(TARGETS scorenet_client scorenet_address scorenet_api scorenet_stubs EXPORT scorenet-targets)
install(EXPORT scorenet-targets NAMESPACE scorenet:: DESTINATION ${package_folder})
write_basic_package_version_file(scorenet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/scorenet-config.cmake cmake/grpc.cmake ${PROJECT_BINARY_DIR}/scorenet-config-version.cmake
        DESTINATION ${package_folder})
install(DIRECTORY client/include/scorenet TYPE INCLUDE)
install(DIRECTORY ${SCORENET_GENERATED}/scorenet/v1 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/scorenet
        FILES_MATCHING PATTERN *.h)

install(DIRECTORY proto/scorenet/v1 DESTINATION ${CMAKE_INSTALL_DATADIR}/scorenet/proto/scorenet COMPONENT programs)
install(FILES LICENSE TYPE DOC COMPONENT programs)
if(NOT SCORENET_CLIENT_ONLY)
  install(TARGETS scorenet-server scorenet COMPONENT programs)
  # Debian's own C++ library is older than the compiler's, so the programs bring that one along.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6 OUTPUT_VARIABLE runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH ${runtime} runtime)
  install(FILES ${runtime} DESTINATION lib/scorenet RENAME libstdc++.so.6 COMPONENT runtime)
  set_property(TARGET scorenet-server scorenet APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib/scorenet")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Scorenet authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Trains and serves classifiers over gRPC")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The server, the command line, the .proto files and the C++ client.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")
include(CPack)
