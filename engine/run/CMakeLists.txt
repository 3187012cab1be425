framerace_layer(run USES data media SOURCES
    annotate.cpp
    auto_backend.cpp
    batch.cpp
    decoder_difference.cpp
    export.cpp
    gpu_caveat.cpp
    input.cpp
    keep_up.cpp
    lanes.cpp
    maps.cpp
    open_input.cpp
    picture_writer.cpp
    pipeline.cpp
    python_copy.cpp
    python_tables.cpp
    remote.cpp
    report.cpp
    runner.cpp
    selection.cpp
    steady.cpp
    video_writer.cpp)
target_link_libraries(framerace_run PRIVATE OpenCV::imgproc)
