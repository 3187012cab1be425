target_sources(framerace_engine PRIVATE svm_algorithm.cpp svm_libsvm.cpp svm_models.cpp)
target_link_libraries(framerace_engine PRIVATE LibSVM::svm)
