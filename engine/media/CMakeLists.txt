framerace_layer(media USES model SOURCES
    camera_address.cpp
    camera_device.cpp
    camera_source.cpp
    cameras.cpp
    frame_pool.cpp
    image_file.cpp
    picture_source.cpp
    png_encoder.cpp
    source.cpp
    tiled_tiff.cpp
    video_feed.cpp
    video_gpu/gpu_feed.cpp
    video_gpu/segment_decoding.cpp
    video_loader.cpp
    video_source.cpp)
target_link_libraries(framerace_media PUBLIC Qt6::Gui PRIVATE TIFF::TIFF OpenCV::imgproc ${CMAKE_DL_LIBS})

if(FRAMERACE_VIDEO AND FRAMERACE_WITH_CUDA)
    find_path(NVDEC_INCLUDE_DIR ffnvcodec/dynlink_nvcuvid.h REQUIRED)
    target_include_directories(framerace_media SYSTEM PRIVATE ${NVDEC_INCLUDE_DIR})
    target_sources(framerace_media PRIVATE video_gpu/convert.cu video_gpu/nvdec.cpp)
else()
    target_sources(framerace_media PRIVATE video_gpu/nvdec_absent.cpp)
endif()

if(FRAMERACE_VIDEO)
    add_subdirectory(video_module)
    add_dependencies(framerace_media framerace_video)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
target_link_libraries(framerace_media PRIVATE PkgConfig::DEFLATE)
