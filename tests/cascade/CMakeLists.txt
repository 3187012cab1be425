add_library(framerace_cascade_cases STATIC cases.cpp models.cpp)
target_link_libraries(framerace_cascade_cases
    PUBLIC framerace_test_support OpenCV::objdetect OpenCV::imgproc OpenCV::core fmt::fmt)

find_package(hwy REQUIRED)
find_package(ZLIB REQUIRED)
framerace_test(cascade_files_test LIBRARIES framerace_cascade_cases framerace_algorithms ZLIB::ZLIB)
framerace_test(cascade_test SOURCES host_kernels.cpp LIBRARIES framerace_cascade_cases hwy::hwy)
framerace_test(cascade_gpu_test LIBRARIES framerace_cascade_cases LABELS gpu)
framerace_test(normaliser_test)

# Running the GPU's logic on the host is too slow without optimising, also under the sanitizers.
set_source_files_properties(host_kernels.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
