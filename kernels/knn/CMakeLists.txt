target_sources(framerace_kernels PRIVATE
    knn.cpp serial.cpp index.cpp cpu.cpp cpu_panels.cpp
    gpu_plan.cpp) # In every build: the tests check the plans on the host.
if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE gpu.cpp gpu_worker.cpp gpu_filter.cu gpu_select.cu gpu_single.cu)
endif()
