add_library(framerace_window_cases STATIC cases.cpp)
target_link_libraries(framerace_window_cases PUBLIC framerace_cascade_cases)

find_package(hwy REQUIRED)
framerace_test(sliding_window_test SOURCES host_device.cpp LIBRARIES framerace_window_cases framerace_free_memory hwy::hwy)
framerace_test(sliding_window_gpu_test LIBRARIES framerace_window_cases LABELS gpu)
if(FRAMERACE_WITH_OPENCL)
    framerace_test(opencl_test)
endif()

# Running the GPU's logic on the host is too slow without optimising, also under the sanitizers.
set_source_files_properties(host_device.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
