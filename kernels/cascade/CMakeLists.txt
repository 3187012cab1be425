find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)

target_sources(framerace_kernels PRIVATE
    cascade.cpp detection_pipeline.cpp document.cpp reader.cpp
    serial.cpp serial_group.cpp serial_image.cpp
    group.cpp plan.cpp program.cpp tuned.cpp
    cpu_edges.cpp cpu_scanner.cpp cpu_stages.cpp cpu_tables.cpp
    gpu_banks.cpp gpu_packing.cpp gpu_schedule.cpp)
if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE
        gpu_edges.cpp gpu_pyramid.cu gpu_report.cu gpu_scan.cu gpu_scanner.cpp gpu_worker.cpp)
endif()
target_link_libraries(framerace_kernels PRIVATE pugixml::pugixml ZLIB::ZLIB)
