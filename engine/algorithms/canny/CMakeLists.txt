target_sources(framerace_engine PRIVATE canny_algorithm.cpp canny_opencv.cpp)
