# The Python package. `cmake --install BUILD --component python` lays it out as it is in a wheel.
find_package(fmt REQUIRED)

set(sources native/call.cpp native/images.cpp native/knn.cpp native/masks.cpp native/module.cpp
    native/numpy_api.cpp native/pixels.cpp native/svm.cpp)
nanobind_add_module(framerace_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
get_target_property(nanobind_library framerace_python LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w) # Its sources are not written for our warnings.
set_target_properties(framerace_python PROPERTIES
    OUTPUT_NAME _native INSTALL_RPATH_USE_LINK_PATH ON
    UNITY_BUILD ${FRAMERACE_UNITY} UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
target_link_libraries(framerace_python PRIVATE framerace::kernels fmt::fmt)
target_include_directories(framerace_python SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
set_source_files_properties(native/module.cpp PROPERTIES COMPILE_DEFINITIONS FRAMERACE_VERSION="${PROJECT_VERSION}")
# PyTorch and CuPy bring their own CUDA runtime, whose symbols must not mix with ours.
target_link_options(framerace_python PRIVATE LINKER:--exclude-libs,ALL)

set(component COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS framerace_python LIBRARY DESTINATION framerace ${component})
install(DIRECTORY framerace DESTINATION . ${component} PATTERN __pycache__ EXCLUDE)
file(GLOB stock_cascades ${OPENCV_DATA_DIR}/haarcascades/*.xml ${OPENCV_DATA_DIR}/lbpcascades/*.xml)
install(FILES ${stock_cascades} DESTINATION framerace/cascades ${component})
