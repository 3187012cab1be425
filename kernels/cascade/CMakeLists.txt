find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)

target_sources(framerace_kernels PRIVATE
    cascade.cpp document.cpp reader.cpp serial.cpp serial_group.cpp serial_image.cpp tuned.cpp)
target_link_libraries(framerace_kernels PRIVATE pugixml::pugixml ZLIB::ZLIB)
