find_package(hwy REQUIRED)

framerace_test(canny_test SOURCES cases.cpp kernel_model.cpp heap_meter.cpp
    LIBRARIES framerace_algorithms OpenCV::imgproc OpenCV::core hwy::hwy)
framerace_test(canny_gpu_test SOURCES cases.cpp LIBRARIES framerace_algorithms LABELS gpu)

# Running the GPU's logic on the host is too slow without optimising, also under the sanitizers.
set_source_files_properties(kernel_model.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
