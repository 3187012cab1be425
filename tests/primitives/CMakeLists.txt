find_package(hwy REQUIRED)

framerace_test(primitives_test LIBRARIES OpenCV::imgproc OpenCV::core hwy::hwy LABELS gpu)
