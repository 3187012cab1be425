framerace_layer(support SOURCES
    files.cpp
    host.cpp
    json.cpp
    opencv.cpp
    text.cpp)
target_link_libraries(framerace_support
    PUBLIC Qt6::Core nlohmann_json::nlohmann_json fmt::fmt OpenCV::core)
