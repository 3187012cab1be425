# An outside project that uses framerace::kernels. installer/check.sh builds it.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)
enable_testing()

if(FRAMERACE_URL)
    include(FetchContent)
    FetchContent_Declare(framerace GIT_REPOSITORY ${FRAMERACE_URL} GIT_TAG ${FRAMERACE_COMMIT})
    FetchContent_MakeAvailable(framerace)
else()
    find_package(framerace 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE framerace::kernels)
