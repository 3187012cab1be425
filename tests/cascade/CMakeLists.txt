add_library(framerace_cascade_cases STATIC cases.cpp models.cpp)
target_link_libraries(framerace_cascade_cases
    PUBLIC framerace_test_support OpenCV::objdetect OpenCV::imgproc OpenCV::core fmt::fmt)

find_package(hwy REQUIRED)
find_package(ZLIB REQUIRED)
framerace_test(test_cascade_files LIBRARIES framerace_cascade_cases framerace_engine ZLIB::ZLIB)
framerace_test(test_cascade SOURCES host_kernels.cpp LIBRARIES framerace_cascade_cases hwy::hwy)
framerace_test(test_cascade_gpu LIBRARIES framerace_cascade_cases LABELS gpu)

# A timer, not a test.
if(FRAMERACE_WITH_CUDA)
    add_executable(time_integral time_integral.cpp)
    target_link_libraries(time_integral PRIVATE framerace::kernels fmt::fmt)
    set_target_properties(time_integral PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
