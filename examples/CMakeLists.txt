# This is an OpenCV user's program, and the only one here that needs libopencv-videoio-dev.
find_library(OPENCV_videoio_LIBRARY opencv_videoio)
if(OPENCV_videoio_LIBRARY AND FRAMERACE_VIDEO)
    add_executable(opencv_swap opencv_swap.cpp)
    target_link_libraries(opencv_swap PRIVATE framerace::kernels ${OPENCV_videoio_LIBRARY} OpenCV::objdetect OpenCV::core)
endif()
