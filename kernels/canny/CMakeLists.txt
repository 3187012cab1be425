target_sources(framerace_kernels PRIVATE
    canny.cpp serial.cpp plan.cpp steps.cpp
    cpu.cpp cpu_hysteresis.cpp cpu_rows.cpp cpu_tile.cpp
    gpu_band.cpp) # In every build: the tests run the kernels' logic on the host.
if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE gpu.cpp gpu_kernels.cu)
endif()
