# Compilers, flags, and the detection of CUDA and OpenCL.

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
    find_program(CCACHE_PROGRAM ccache)
    if(CCACHE_PROGRAM)
        # Without this setting, ccache stores nothing that uses a precompiled header.
        set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE_PROGRAM})
        set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
    endif()
else()
    # A parent project that names no build type would get kernels many times slower.
    add_compile_options($<$<CONFIG:>:-O2>)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(${CMAKE_CURRENT_LIST_DIR}/CudaCompiler.cmake)
if(FRAMERACE_WITH_CUDA)
    include(${CMAKE_CURRENT_LIST_DIR}/GpuArchitectures.cmake)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
    enable_language(CUDA)
    if(CMAKE_VERSION VERSION_LESS 3.25.2) # Debian 12's CMake does not know that nvcc has C++20.
        set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
        set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    # For a project that asks for 3.25, that same CMake fails on a toolkit without the retired nvToolsExt library.
    set(minimum_cmake ${CMAKE_MINIMUM_REQUIRED_VERSION})
    set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
    find_package(CUDAToolkit 12 REQUIRED)
    set(CMAKE_MINIMUM_REQUIRED_VERSION ${minimum_cmake})
endif()

# Only the headers are needed: the loader is opened at run time.
set(FRAMERACE_WITH_OPENCL OFF)
if(FRAMERACE_OPENCL)
    find_path(OPENCL_INCLUDE_DIR CL/cl.h PATHS ${CUDAToolkit_INCLUDE_DIRS})
    if(OPENCL_INCLUDE_DIR)
        set(FRAMERACE_WITH_OPENCL ON)
    else()
        message(STATUS "OpenCL is off: CL/cl.h was not found")
    endif()
endif()

# Fused multiply-add would change results in the last bit, and with them edges and boxes.
add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-ffp-contract=off>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr>"
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:$<BOOL:${FRAMERACE_RELEASE}>>>:-lineinfo>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-ffp-contract=off>")
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # Times in precompiled headers would defeat ccache. Clang reports a deprecated call inside GCC 12's stable_sort.
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp -Wno-deprecated-declarations>")
endif()
if(FRAMERACE_WERROR)
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()
if(FRAMERACE_SANITIZE)
    # Optimising instrumented code doubles the time to compile it, so only the folders with heavy arithmetic ask
    # for that.
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${FRAMERACE_SANITIZE};-fno-sanitize-recover=all>"
                        "$<$<COMPILE_LANGUAGE:CXX>:-O0;-g1;-fno-omit-frame-pointer>")
    add_link_options(-fsanitize=${FRAMERACE_SANITIZE})
endif()
