target_sources(framerace_kernels PRIVATE
    primitives.cpp earlier_names.cpp
    arrays.cpp cube.cpp simd.cpp sums.cpp
    equalize.cpp gray.cpp integral.cpp pictures.cpp pictures_serial.cpp)
if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE
        arrays_gpu.cpp cube.cu sums.cu
        integral.cu pictures_gpu.cpp pixels.cu)
endif()

# Their plain loops are written for the vectoriser, which -O2 hardly uses.
set_source_files_properties(gray.cpp integral.cpp TARGET_DIRECTORY framerace_kernels
    PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON) # GCC can crash on one made at another level.
