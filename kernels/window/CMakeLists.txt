target_sources(framerace_kernels PRIVATE
    window.cpp ensemble.cpp serial.cpp tiling.cpp cpu.cpp cpu_tile.cpp device_pipeline.cpp)
if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE cuda_device.cpp cuda_scan.cu)
endif()

if(FRAMERACE_WITH_OPENCL)
    file(READ scan.cl scan_source)
    configure_file(opencl_source.h.in opencl_source.h @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scan.cl)
    target_sources(framerace_kernels PRIVATE opencl_device.cpp)
    set_source_files_properties(opencl_device.cpp TARGET_DIRECTORY framerace_kernels PROPERTIES
        INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR})
else()
    target_sources(framerace_kernels PRIVATE opencl_absent.cpp)
endif()
