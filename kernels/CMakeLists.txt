# installer/framerace-config.cmake.in finds the same packages for users of the installed library.
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(framerace_kernels STATIC
    core/image.cpp
    core/memory.cpp
    core/thread_pool.cpp)
add_library(framerace::kernels ALIAS framerace_kernels)
set_target_properties(framerace_kernels PROPERTIES EXPORT_NAME kernels)
# The headers that are installed. They include no others of ours, and none of a dependency.
target_sources(framerace_kernels PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR} FILES
    canny/canny.h cascade/cascade.h knn/knn.h primitives/primitives.h svm/svm.h window/window.h
    core/error.h core/execution.h core/facade.h core/geometry.h core/image.h core/matrix.h core/phases.h
    cuda/devices.h opencl/devices.h)
target_compile_features(framerace_kernels PUBLIC cxx_std_20)
target_compile_definitions(framerace_kernels PUBLIC FRAMERACE_WITH_CUDA=$<BOOL:${FRAMERACE_WITH_CUDA}>)
target_link_libraries(framerace_kernels PUBLIC Threads::Threads PRIVATE hwy::hwy TBB::tbb fmt::fmt)

if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE cuda/devices.cpp cuda/runtime.cpp cuda/probe.cu)
    target_link_libraries(framerace_kernels PUBLIC CUDA::cudart_static)
else()
    target_sources(framerace_kernels PRIVATE cuda/devices_absent.cpp)
endif()

add_subdirectory(opencl)
add_subdirectory(primitives)
add_subdirectory(canny)
add_subdirectory(cascade)
add_subdirectory(window)
add_subdirectory(knn)
add_subdirectory(svm)
add_subdirectory(measure)
