target_sources(framerace_kernels PRIVATE knn.cpp serial.cpp cpu.cpp)
