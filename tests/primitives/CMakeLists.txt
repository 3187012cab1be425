framerace_test(primitives_test LIBRARIES OpenCV::imgproc OpenCV::core LABELS gpu)
