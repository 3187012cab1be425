framerace_layer(run USES data media SOURCES
    annotate.cpp
    export.cpp
    input.cpp
    maps.cpp
    open_input.cpp
    pipeline.cpp
    report.cpp
    runner.cpp
    video_writer.cpp)
target_link_libraries(framerace_run PRIVATE OpenCV::imgproc)
