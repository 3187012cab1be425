if(TARGET OpenCV::videoio)
    add_executable(opencv_swap opencv_swap.cpp)
    target_link_libraries(opencv_swap PRIVATE framerace::kernels OpenCV::videoio OpenCV::objdetect OpenCV::core)
endif()
