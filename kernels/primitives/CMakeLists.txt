target_sources(framerace_kernels PRIVATE equalize.cpp gray.cpp integral.cpp)
if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE integral.cu pixels.cu)
endif()

# Their plain loops are written for the vectoriser, which -O2 hardly uses.
set_source_files_properties(gray.cpp integral.cpp TARGET_DIRECTORY framerace_kernels PROPERTIES COMPILE_OPTIONS -O3)
