target_sources(framerace_engine PRIVATE
    camera_source.cpp
    cameras.cpp
    frame_pool.cpp
    image_file.cpp
    source.cpp
    tiled_tiff.cpp
    video_loader.cpp)
target_link_libraries(framerace_engine PRIVATE TIFF::TIFF)

if(FRAMERACE_VIDEO)
    add_subdirectory(video_module)
    add_dependencies(framerace_engine framerace_video)
endif()
