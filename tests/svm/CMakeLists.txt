find_package(hwy REQUIRED)

add_library(svm_test_cases STATIC cases.cpp)
target_link_libraries(svm_test_cases PUBLIC framerace_test_support PRIVATE LibSVM::svm)

framerace_test(svm_test LIBRARIES svm_test_cases hwy::hwy LABELS asan)
framerace_test(svm_gpu_test LIBRARIES svm_test_cases LABELS gpu)
