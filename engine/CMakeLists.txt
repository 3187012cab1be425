add_library(framerace_engine STATIC)
target_link_libraries(framerace_engine
    PUBLIC framerace::kernels Qt6::Gui nlohmann_json::nlohmann_json fmt::fmt
    PRIVATE OpenCV::objdetect OpenCV::imgproc OpenCV::core ${CMAKE_DL_LIBS})

add_subdirectory(core)
add_subdirectory(data)
add_subdirectory(algorithms)
add_subdirectory(media)
add_subdirectory(live)
add_subdirectory(bench)
