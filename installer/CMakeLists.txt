option(FRAMERACE_BUNDLE_TESTS "Put the suites that need a GPU into the bundle" OFF)

if(FRAMERACE_BUNDLE_TESTS)
    get_property(bundled_tests GLOBAL PROPERTY FRAMERACE_GPU_TESTS)
endif()

add_custom_target(bundle
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bundle.sh ${PROJECT_BINARY_DIR} ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS}
            ${PROJECT_SOURCE_DIR}/dist/framerace-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}.tar.xz ${bundled_tests}
    DEPENDS framerace ${bundled_tests}
    COMMENT "Packing the relocatable bundle"
    VERBATIM)
