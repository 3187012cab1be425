find_package(hwy REQUIRED)

framerace_test(canny_test SOURCES cases.cpp kernel_model.cpp heap_meter.cpp
    LIBRARIES framerace_algorithms OpenCV::imgproc OpenCV::core hwy::hwy)
framerace_test(canny_gpu_test SOURCES cases.cpp LIBRARIES framerace_algorithms LABELS gpu)
