find_package(hwy REQUIRED)

framerace_test(knn_test SOURCES cases.cpp LIBRARIES framerace_test_catalog OpenCV::ml OpenCV::core hwy::hwy)
framerace_test(knn_gpu_test SOURCES cases.cpp LABELS gpu)
