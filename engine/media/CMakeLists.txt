framerace_layer(media USES model SOURCES
    camera_source.cpp
    cameras.cpp
    frame_pool.cpp
    image_file.cpp
    picture_source.cpp
    png_encoder.cpp
    source.cpp
    tiled_tiff.cpp
    video_loader.cpp
    video_source.cpp)
target_link_libraries(framerace_media PUBLIC Qt6::Gui PRIVATE TIFF::TIFF OpenCV::imgproc ${CMAKE_DL_LIBS})

if(FRAMERACE_VIDEO)
    add_subdirectory(video_module)
    add_dependencies(framerace_media framerace_video)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
target_link_libraries(framerace_media PRIVATE PkgConfig::DEFLATE)
