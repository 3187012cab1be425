find_package(hwy REQUIRED)

framerace_test(knn_test SOURCES cases.cpp LIBRARIES framerace_test_catalog OpenCV::ml OpenCV::core hwy::hwy)
framerace_test(knn_kernels_test SOURCES cases.cpp kernel_model.cpp)
framerace_test(knn_gpu_test SOURCES cases.cpp LABELS gpu)

# Running the GPU's logic on the host is too slow without optimising, also under the sanitizers.
set_source_files_properties(kernel_model.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
