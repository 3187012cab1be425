find_package(hwy REQUIRED)

framerace_test(canny_test SOURCES cases.cpp kernel_model.cpp heap_meter.cpp
    LIBRARIES framerace_engine OpenCV::imgproc OpenCV::core hwy::hwy)
framerace_test(canny_gpu_test SOURCES cases.cpp LIBRARIES framerace_engine LABELS gpu)
