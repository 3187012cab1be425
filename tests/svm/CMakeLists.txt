find_package(hwy REQUIRED)

add_library(svm_test_cases STATIC cases.cpp grid_cases.cpp)
target_link_libraries(svm_test_cases PUBLIC framerace_test_support PRIVATE LibSVM::svm)

# Running the GPU's logic on the host is too slow without optimising, also under the sanitizers.
add_library(svm_kernel_models STATIC prediction_model.cpp training_model.cpp)
target_link_libraries(svm_kernel_models PUBLIC framerace::kernels PRIVATE Qt6::Core)
target_compile_options(svm_kernel_models PRIVATE -O1)

framerace_test(svm_test LIBRARIES svm_test_cases hwy::hwy)
framerace_test(svm_arithmetic_test LIBRARIES svm_test_cases svm_kernel_models)
framerace_test(svm_kernels_test LIBRARIES svm_test_cases svm_kernel_models)
framerace_test(svm_files_test)
framerace_test(svm_gpu_test LIBRARIES svm_test_cases LABELS gpu)
target_link_options(svm_gpu_test PRIVATE LINKER:--wrap=cudaDeviceGetAttribute)

framerace_test(svm_cli_test)
add_dependencies(svm_cli_test framerace)
target_compile_definitions(svm_cli_test PRIVATE FRAMERACE_PROGRAM="$<TARGET_FILE:framerace>")
