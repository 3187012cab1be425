find_package(Qt6 REQUIRED COMPONENTS Test)

# Compiling the suites takes far longer than running them.
if(NOT FRAMERACE_SANITIZE)
    add_compile_options($<$<CONFIG:Release>:-O1>)
endif()

# All suites share precompiled headers, for which they need the same macros. Qt Test would define two that name
# the suite's folders, which we do not use. Its header is another one where widgets are linked.
set_target_properties(Qt6::Test PROPERTIES INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF) # It would give the headers -fPIC and the suites -fPIE.
file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
foreach(module Gui Widgets)
    add_library(framerace_test_headers_${module} STATIC ${CMAKE_CURRENT_BINARY_DIR}/nothing.cpp)
    target_link_libraries(framerace_test_headers_${module} PRIVATE framerace::kernels fmt::fmt Qt6::Test Qt6::${module})
    target_precompile_headers(framerace_test_headers_${module} PRIVATE
        <QTest> <QTemporaryDir> <fmt/format.h> <nlohmann/json.hpp> <condition_variable> <deque> <random> <set> <thread>)
endforeach()

add_library(framerace_test_support STATIC support/support.cpp)
target_link_libraries(framerace_test_support PUBLIC framerace::kernels fmt::fmt Qt6::Test Qt6::Gui)
set_source_files_properties(support/support.cpp PROPERTIES
    COMPILE_DEFINITIONS FRAMERACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(framerace_test_catalog STATIC support/catalog.cpp)
target_link_libraries(framerace_test_catalog PUBLIC framerace_algorithms)

add_library(framerace_gpu_faults OBJECT support/gpu_faults.cpp)
target_link_libraries(framerace_gpu_faults PUBLIC framerace::kernels)
foreach(function cudaMalloc cudaHostAlloc cudaLaunchKernel __cudaLaunchKernel cudaLaunchKernelExC cudaGraphLaunch)
    target_link_options(framerace_gpu_faults INTERFACE LINKER:--wrap=${function})
endforeach()

add_library(framerace_free_memory OBJECT support/free_memory.cpp)
target_include_directories(framerace_free_memory PRIVATE ${PROJECT_SOURCE_DIR})
target_link_options(framerace_free_memory INTERFACE LINKER:--wrap=_ZN9framerace13requireMemoryEmPKc)

add_custom_target(tests_tsan)

# framerace_test(NAME [SOURCES extra.cpp...] [LIBRARIES target...] [LABELS label...])
# Builds NAME.cpp as the suite build/tests/NAME. The label `gpu` marks suites with cases that need a GPU;
# `tsan` marks those that tools/sanitize.sh runs under ThreadSanitizer too.
function(framerace_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
    add_executable(${name} ${name}.cpp ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE framerace_test_support ${arg_LIBRARIES})
    set_target_properties(${name} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    if("framerace_gui" IN_LIST arg_LIBRARIES)
        target_precompile_headers(${name} REUSE_FROM framerace_test_headers_Widgets)
    else()
        target_precompile_headers(${name} REUSE_FROM framerace_test_headers_Gui)
    endif()
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES
        LABELS "${arg_LABELS}" TIMEOUT 600 ENVIRONMENT QT_QPA_PLATFORM=offscreen)
    if("tsan" IN_LIST arg_LABELS)
        add_dependencies(tests_tsan ${name})
    endif()
    if("gpu" IN_LIST arg_LABELS)
        set_property(GLOBAL APPEND PROPERTY FRAMERACE_GPU_TESTS ${name})
    endif()
endfunction()

# In a fresh build, CTest starts the suites in this order, so the slow ones come first.
add_subdirectory(gui)
add_subdirectory(custom)
add_subdirectory(cli)
add_subdirectory(worker)
if(FRAMERACE_PYTHON)
    add_subdirectory(python)
endif()
add_subdirectory(engine)
add_subdirectory(tune)
add_subdirectory(canny)
add_subdirectory(knn)
add_subdirectory(cascade)
add_subdirectory(bench)
add_subdirectory(svm)
add_subdirectory(primitives)
add_subdirectory(sliding_window)
add_subdirectory(data)
add_subdirectory(fuzz)
add_subdirectory(library)
add_subdirectory(core)
