# framerace::kernels as a CMake package.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/framerace)
install(TARGETS framerace_kernels EXPORT framerace
    ARCHIVE COMPONENT library
    FILE_SET HEADERS DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/framerace COMPONENT library
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/framerace)
install(EXPORT framerace NAMESPACE framerace:: FILE framerace-targets.cmake
    DESTINATION ${package_dir} COMPONENT library)

configure_file(framerace-config.cmake.in framerace-config.cmake @ONLY)
write_basic_package_version_file(framerace-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/framerace-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/framerace-config-version.cmake
    DESTINATION ${package_dir} COMPONENT library)
