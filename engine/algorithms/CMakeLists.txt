target_sources(framerace_engine PRIVATE opencv_peer.cpp)
add_subdirectory(canny)
add_subdirectory(cascade)
add_subdirectory(primitives)
