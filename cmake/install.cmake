include(CMakePackageConfigHelpers)

# The component "client" is the C++ library, on the gRPC of the system that built it.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME client)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/scorenet)
install(TARGETS scorenet_client scorenet_address scorenet_api scorenet_stubs EXPORT scorenet-targets)
install(EXPORT scorenet-targets NAMESPACE scorenet:: DESTINATION ${package_folder})
write_basic_package_version_file(scorenet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/scorenet-config.cmake cmake/grpc.cmake ${PROJECT_BINARY_DIR}/scorenet-config-version.cmake
        DESTINATION ${package_folder})
install(DIRECTORY client/include/scorenet TYPE INCLUDE)
install(DIRECTORY ${SCORENET_GENERATED}/scorenet/v1 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/scorenet
        FILES_MATCHING PATTERN *.h)

# The component "programs" brings along every library that it loads from outside the system's own folders.
if(NOT SCORENET_CLIENT_ONLY)
  set_target_properties(scorenet-server scorenet PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/scorenet"
                                                            INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
  install(TARGETS scorenet-server scorenet RUNTIME_DEPENDENCY_SET libraries COMPONENT programs)
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/scorenet COMPONENT programs
          POST_EXCLUDE_REGEXES "^/lib" "^/usr/lib")
  install(CODE "
    file(GLOB libraries \$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/scorenet/*)
    if(libraries AND CMAKE_INSTALL_DO_STRIP)
      execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded \${libraries} COMMAND_ERROR_IS_FATAL ANY)
    endif()" COMPONENT programs)
  install(DIRECTORY proto/scorenet/v1 DESTINATION ${CMAKE_INSTALL_DATADIR}/scorenet/proto/scorenet COMPONENT programs)
  install(FILES docker/scorenet.service DESTINATION lib/systemd/system COMPONENT programs)
  install(FILES LICENSE ${SCORENET_NOTICES} TYPE DOC COMPONENT programs)
endif()

set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Scorenet authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Trains and serves classifiers over gRPC and HTTP")
set(CPACK_COMPONENTS_GROUPING IGNORE)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_PACKAGE_FILE_NAME scorenet-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_ARCHIVE_PROGRAMS_FILE_NAME ${CPACK_PACKAGE_FILE_NAME})
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME scorenet)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The server, the command line and the .proto files.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS "libc6 (>= 2.36)")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_CLIENT_PACKAGE_NAME libscorenet-dev)
set(CPACK_DEBIAN_CLIENT_DESCRIPTION "The C++ client.")
set(CPACK_DEBIAN_CLIENT_PACKAGE_DEPENDS "libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")
set(CPACK_DEBIAN_CLIENT_PACKAGE_BREAKS "scorenet (<< 0.2)")
set(CPACK_DEBIAN_CLIENT_PACKAGE_REPLACES "scorenet (<< 0.2)")
include(CPack)
