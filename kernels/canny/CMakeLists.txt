target_sources(framerace_kernels PRIVATE canny.cpp serial.cpp)
