if(FRAMERACE_WITH_CUDA)
    set(gpu_jpeg pictures/gpu_jpeg.cpp pictures/gpu_upright.cu pictures/nvjpeg.cpp pictures/nvjpeg_lane.cpp)
else()
    set(gpu_jpeg pictures/gpu_jpeg_absent.cpp)
endif()

framerace_layer(media USES model SOURCES ${gpu_jpeg}
    camera_address.cpp
    camera_device.cpp
    camera_source.cpp
    cameras.cpp
    frame_pool.cpp
    image_file.cpp
    memory_budget.cpp
    picture_source.cpp
    png_encoder.cpp
    pictures/decode_queue.cpp
    pictures/decoding.cpp
    pictures/folder.cpp
    pictures/formats.cpp
    pictures/jpeg.cpp
    pictures/picture_file.cpp
    pictures/png.cpp
    pictures/pnm.cpp
    pictures/qt_formats.cpp
    pictures/stored_samples.cpp
    pictures/vips_file.cpp
    source.cpp
    video_feed.cpp
    video_loader.cpp
    video_segments/segment_decoding.cpp
    video_segments/segment_feed.cpp
    video_source.cpp)
target_link_libraries(framerace_media PUBLIC Qt6::Gui PRIVATE OpenCV::imgproc ${CMAKE_DL_LIBS})
target_link_libraries(framerace_media PRIVATE JPEG::JPEG PNG::PNG PkgConfig::EXIF PkgConfig::DEFLATE)

add_subdirectory(vips_module)
add_dependencies(framerace_media framerace_vips)

if(FRAMERACE_VIDEO AND FRAMERACE_WITH_CUDA)
    find_path(NVDEC_INCLUDE_DIR ffnvcodec/dynlink_nvcuvid.h REQUIRED)
    target_include_directories(framerace_media SYSTEM PRIVATE ${NVDEC_INCLUDE_DIR})
    target_sources(framerace_media PRIVATE video_segments/convert.cu video_segments/nvdec.cpp)
else()
    target_sources(framerace_media PRIVATE video_segments/nvdec_absent.cpp)
endif()

if(FRAMERACE_VIDEO)
    add_subdirectory(video_module)
    add_dependencies(framerace_media framerace_video)
endif()
