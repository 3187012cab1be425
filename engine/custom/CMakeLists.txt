framerace_layer(custom USES bench SOURCES
    answers.cpp
    banded_buffer.cpp
    build.cpp
    compile.cpp
    compiler_log.cpp
    compilers.cpp
    contender.cpp
    folder.cpp
    isolation.cpp
    library.cpp
    manifest.cpp
    plausibility.cpp
    processor.cpp
    program_run.cpp
    project.cpp
    stage.cpp
    supervisor.cpp
    templates.cpp
    tools.cpp
    trials.cpp
    workshop/history.cpp
    workshop/host_tools.cpp
    workshop/macro_search.cpp
    workshop/slowness.cpp
    workshop/trial.cpp)
target_include_directories(framerace_custom PRIVATE ${PROJECT_SOURCE_DIR}/resources/include)
target_link_libraries(framerace_custom PRIVATE OpenCV::imgproc ${CMAKE_DL_LIBS})
# The nvcc that run.sh fetches is on no PATH.
target_compile_definitions(framerace_custom PRIVATE
    FRAMERACE_BUILD_NVCC="$<$<BOOL:${FRAMERACE_WITH_CUDA}>:${CMAKE_CUDA_COMPILER}>"
    FRAMERACE_BUILD_NVCC_HOST="${CMAKE_CUDA_HOST_COMPILER}")

# Only a .cu file reads the stream in kernel.h, so Clang takes that field for unused.
target_compile_options(framerace_custom PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-unused-private-field>)
