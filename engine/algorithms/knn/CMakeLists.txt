target_sources(framerace_engine PRIVATE knn_algorithm.cpp knn_opencv.cpp)
target_link_libraries(framerace_engine PRIVATE OpenCV::ml)
