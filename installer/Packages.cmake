# The targets `bundle` and `deb`, which write into dist/.
set(dist ${PROJECT_SOURCE_DIR}/dist)

option(FRAMERACE_BUNDLE_TESTS "Put the suites that need a GPU into the bundle" OFF)
if(FRAMERACE_BUNDLE_TESTS)
    get_property(bundled_tests GLOBAL PROPERTY FRAMERACE_GPU_TESTS)
endif()
add_custom_target(bundle
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bundle.sh ${PROJECT_BINARY_DIR} ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS}
            ${dist}/framerace-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}.tar.xz ${bundled_tests}
    DEPENDS framerace ${bundled_tests}
    COMMENT "Packing the relocatable bundle"
    VERBATIM USES_TERMINAL)

# Whoever packs it maintains it.
execute_process(COMMAND git var GIT_AUTHOR_IDENT WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE maintainer ERROR_QUIET)
string(REGEX MATCH ".*>" maintainer "${maintainer}")
if(NOT maintainer)
    set(maintainer "Local build <root@localhost>")
endif()
set(CPACK_PACKAGE_CONTACT ${maintainer} CACHE STRING "The maintainer that the Debian package names")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME framerace)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CPU against GPU workbench for vision and learning algorithms")
set(CPACK_PACKAGE_DESCRIPTION [[
Framerace runs edge detection, cascade detection, k-NN and SVMs on the CPU
and the GPU, on your own images, videos, cameras and data sets. It checks
that the results agree, and charts how much faster each back end is.]])
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} program /
                                 ${PROJECT_BINARY_DIR} ${PROJECT_NAME} video /)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/DebianPolicy.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is opened at run time, where dpkg-shlibdeps cannot see it. Without the last two lines' packages the
# program still runs, and says what is off.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, qt6-image-formats-plugins, fonts-dejavu-core, opencv-data")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, ocl-icd-libopencl1 | libopencl1, qt6-wayland, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcuda1, libnvcuvid1, pocl-opencl-icd | opencl-icd, bash-completion")
include(CPack)

add_custom_target(deb
    COMMAND ${CMAKE_CPACK_COMMAND} -D CPACK_OUTPUT_FILE_PREFIX=${dist}
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    DEPENDS framerace
    COMMENT "Packing the Debian package"
    VERBATIM USES_TERMINAL)
