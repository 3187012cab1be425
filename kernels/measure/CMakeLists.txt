target_sources(framerace_kernels PRIVATE host.cpp trace.cpp)
target_link_libraries(framerace_kernels PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(host.cpp TARGET_DIRECTORY framerace_kernels PROPERTIES
    COMPILE_DEFINITIONS FRAMERACE_HIGHWAY_VERSION="${hwy_VERSION}")

if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE gpu.cpp spin.cu)
else()
    target_sources(framerace_kernels PRIVATE gpu_absent.cpp)
endif()
