add_library(v4l2_emulator SHARED v4l2_emulator.cpp)
target_link_libraries(v4l2_emulator PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(v4l2_emulator PRIVATE -U_FORTIFY_SOURCE)

framerace_test(conformance_test LIBRARIES framerace_engine LABELS gpu)
framerace_test(job_test LIBRARIES framerace_engine)
framerace_test(image_file_test LIBRARIES framerace_engine LABELS asan)
framerace_test(live_test LIBRARIES framerace_engine LABELS asan tsan gpu)
if(FRAMERACE_VIDEO)
    framerace_test(video_test LIBRARIES framerace_engine LABELS asan)
    framerace_test(camera_test LIBRARIES framerace_engine v4l2_emulator)
    # Linked for its open() and ioctl(), which the program never names.
    target_link_options(camera_test PRIVATE LINKER:--no-as-needed)
endif()

add_executable(stream_timer stream_timer.cpp)
target_link_libraries(stream_timer PRIVATE framerace_engine)
set_target_properties(stream_timer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set_property(GLOBAL APPEND PROPERTY FRAMERACE_GPU_TESTS stream_timer)
