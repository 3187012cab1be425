# installer/framerace-config.cmake.in finds the same packages for users of the installed library.
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

if(FRAMERACE_SANITIZE)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)
endif()

add_library(framerace_kernels STATIC
    core/image.cpp
    core/memory.cpp
    core/sparse.cpp
    core/thread_pool.cpp
    cuda/cards.cpp)
add_library(framerace::kernels ALIAS framerace_kernels)
set_target_properties(framerace_kernels PROPERTIES EXPORT_NAME kernels)
# The headers that are installed. They include no others of ours, and none of a dependency.
target_sources(framerace_kernels PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR} FILES
    canny/canny.h cascade/cascade.h knn/knn.h primitives/primitives.h svm/svm.h window/window.h
    core/error.h core/execution.h core/facade.h core/geometry.h core/image.h core/matrix.h core/phases.h
    core/sparse.h cuda/devices.h opencl/devices.h)
target_compile_features(framerace_kernels PUBLIC cxx_std_20)
target_compile_definitions(framerace_kernels PUBLIC FRAMERACE_WITH_CUDA=$<BOOL:${FRAMERACE_WITH_CUDA}>)
target_link_libraries(framerace_kernels PUBLIC Threads::Threads PRIVATE hwy::hwy TBB::tbb fmt::fmt)

# Parsing these headers would take half of the time that a typical source needs to compile.
set(common_headers algorithm array atomic chrono cmath functional memory mutex numeric optional span stop_token
    string vector fmt/format.h)
list(TRANSFORM common_headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
target_precompile_headers(framerace_kernels PRIVATE ${common_headers})

# Highway compiles each SIMD source once for every instruction set. On x86 we ship its portable baseline, SSE4,
# AVX2 and AVX-512. SSSE3 would serve only processors from before about 2010, which get the baseline instead.
set(omitted_targets HWY_SSSE3)
if(FRAMERACE_SANITIZE MATCHES "thread")
    string(APPEND omitted_targets +HWY_SSE4+HWY_AVX3) # Data races do not depend on the width of a vector.
elseif(FRAMERACE_SANITIZE)
    string(APPEND omitted_targets +HWY_SSE4) # The widest vectors are the likeliest to overrun a buffer.
endif()
set(highway_definition $<$<COMPILE_LANGUAGE:CXX>:HWY_DISABLED_TARGETS=${omitted_targets}>)
target_compile_definitions(framerace_kernels PRIVATE ${highway_definition})
if(FRAMERACE_TESTS) # The tests loop over the instruction sets that were built.
    target_compile_definitions(framerace_kernels INTERFACE $<BUILD_INTERFACE:${highway_definition}>)
endif()

if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE cuda/devices.cpp cuda/runtime.cpp cuda/probe.cu)
    target_link_libraries(framerace_kernels PUBLIC CUDA::cudart_static)
    string(REPLACE ";" " " architectures "${CMAKE_CUDA_ARCHITECTURES}")
    set_property(SOURCE cuda/devices.cpp PROPERTY COMPILE_DEFINITIONS FRAMERACE_GPU_ARCHITECTURES="${architectures}")
else()
    target_sources(framerace_kernels PRIVATE cuda/devices_absent.cpp)
    if(SKBUILD)
        set(remedy "To use a GPU, install the package again with nvcc 12 or later on the PATH")
    else()
        set(remedy "To fetch a compiler and build again, run ./run.sh cuda")
    endif()
    set_property(SOURCE cuda/devices_absent.cpp PROPERTY COMPILE_DEFINITIONS
        FRAMERACE_WHY_NO_CUDA="${FRAMERACE_WHY_NO_CUDA}. ${remedy}")
endif()

add_subdirectory(opencl)
add_subdirectory(primitives)
add_subdirectory(canny)
add_subdirectory(cascade)
add_subdirectory(window)
add_subdirectory(knn)
add_subdirectory(svm)
add_subdirectory(measure)
