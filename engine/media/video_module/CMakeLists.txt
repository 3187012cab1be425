find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBAV REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil)

add_library(framerace_video MODULE camera_reader.cpp container.cpp file_reader.cpp file_writer.cpp module.cpp)
target_include_directories(framerace_video PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(framerace_video PRIVATE OpenCV::videoio OpenCV::imgproc OpenCV::core PkgConfig::LIBAV)
target_link_options(framerace_video PRIVATE LINKER:--no-undefined)
set_target_properties(framerace_video PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/framerace)
