pkg_check_modules(LIBAV REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil libswscale libswresample)

add_library(framerace_video MODULE
    camera_decoder.cpp
    conversion.cpp
    decoder.cpp
    deep_samples.cpp
    demuxer.cpp
    file_reader.cpp
    file_writer.cpp
    key_index.cpp
    libav.cpp
    module.cpp
    network_camera.cpp
    original.cpp
    segment_decoder.cpp
    sound_encoder.cpp
    splitter.cpp
    tone_mapping.cpp
    yuv.cpp)
target_include_directories(framerace_video PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(framerace_video PRIVATE OpenCV::imgproc OpenCV::core PkgConfig::LIBAV fmt::fmt Threads::Threads)
if(NOT FRAMERACE_SANITIZE) # Clang links its sanitizers into the program alone.
    target_link_options(framerace_video PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(framerace_video PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/framerace)
set_target_properties(framerace_video PROPERTIES UNITY_BUILD ${FRAMERACE_UNITY} UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
target_compile_options(framerace_video PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# Its plain loops are written for the vectoriser, which -O2 hardly uses.
set_source_files_properties(yuv.cpp PROPERTIES COMPILE_OPTIONS -O3)
