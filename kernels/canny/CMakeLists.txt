target_sources(framerace_kernels PRIVATE
    canny.cpp serial.cpp plan.cpp steps.cpp cpu.cpp cpu_hysteresis.cpp cpu_rows.cpp cpu_tile.cpp)
