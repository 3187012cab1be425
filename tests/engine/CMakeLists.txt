find_package(ZLIB REQUIRED)

add_library(v4l2_emulator SHARED v4l2_emulator.cpp)
target_link_libraries(v4l2_emulator PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(v4l2_emulator PRIVATE -U_FORTIFY_SOURCE)

framerace_test(conformance_test LIBRARIES framerace_live framerace_test_catalog LABELS gpu)
framerace_test(gpu_fault_test LIBRARIES framerace_live framerace_test_catalog framerace_gpu_faults LABELS gpu)
framerace_test(job_test LIBRARIES framerace_run framerace_test_catalog)
framerace_test(image_file_test SOURCES picture_files.cpp LIBRARIES framerace_run OpenCV::imgproc TIFF::TIFF ZLIB::ZLIB)
target_compile_definitions(image_file_test PRIVATE PICTURE_FILES="${CMAKE_CURRENT_SOURCE_DIR}/pictures/")
framerace_test(picture_source_test SOURCES picture_files.cpp
    LIBRARIES framerace_run OpenCV::imgproc TIFF::TIFF ZLIB::ZLIB framerace_free_memory LABELS tsan gpu)
framerace_test(live_test LIBRARIES framerace_live framerace_test_catalog LABELS tsan gpu)
framerace_test(boxes_test LIBRARIES framerace_live framerace_test_catalog)
if(FRAMERACE_VIDEO)
    framerace_test(video_test LIBRARIES framerace_run framerace_test_catalog)
    framerace_test(video_gpu_test LIBRARIES framerace_media LABELS gpu)
    set_source_files_properties(video_test.cpp video_gpu_test.cpp PROPERTIES
        COMPILE_DEFINITIONS FRAMERACE_VIDEOS="${CMAKE_CURRENT_SOURCE_DIR}/videos/")
    framerace_test(camera_test SOURCES camera_server.cpp LIBRARIES framerace_live framerace_test_catalog v4l2_emulator)
    add_dependencies(camera_test framerace)
    # Linked for its open() and ioctl(), which the program never names.
    target_link_options(camera_test PRIVATE LINKER:--no-as-needed)
endif()

add_executable(stream_timer stream_timer.cpp)
target_link_libraries(stream_timer PRIVATE framerace_live framerace_test_catalog)
set_target_properties(stream_timer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set_property(GLOBAL APPEND PROPERTY FRAMERACE_GPU_TESTS stream_timer)

# The check that keeps each layer from including one above it must refuse this test's includes to `model`.
add_test(NAME layers_test COMMAND ${CMAKE_COMMAND} -DFILES=${CMAKE_CURRENT_SOURCE_DIR}/job_test.cpp
    "-DALLOWED=engine/model;engine/support;kernels;tests" -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
set_tests_properties(layers_test PROPERTIES
    PASS_REGULAR_EXPRESSION "engine/run/runner.h" FAIL_REGULAR_EXPRESSION "engine/model/preset.h")
