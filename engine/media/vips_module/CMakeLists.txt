pkg_check_modules(VIPS REQUIRED IMPORTED_TARGET vips>=8.12)

add_library(framerace_vips MODULE module.cpp tiff_pages.cpp tiff_samples.cpp)
target_include_directories(framerace_vips PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(framerace_vips PRIVATE PkgConfig::VIPS TIFF::TIFF)
target_link_options(framerace_vips PRIVATE LINKER:--as-needed)
if(NOT FRAMERACE_SANITIZE) # Clang links its sanitizers into the program alone.
    target_link_options(framerace_vips PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(framerace_vips PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/framerace)
