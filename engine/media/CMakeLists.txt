target_sources(framerace_engine PRIVATE
    camera_source.cpp
    cameras.cpp
    frame_pool.cpp
    image_file.cpp
    source.cpp
    video_loader.cpp)

if(FRAMERACE_VIDEO)
    add_subdirectory(video_module)
    add_dependencies(framerace_engine framerace_video)
endif()
