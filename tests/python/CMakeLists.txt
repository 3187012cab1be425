add_test(NAME python_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR} ${Python_EXECUTABLE})
set_tests_properties(python_test PROPERTIES LABELS gpu TIMEOUT 600)

# The C++ side of tools/measure_python.py.
add_library(python_baseline MODULE EXCLUDE_FROM_ALL baseline.cpp)
target_link_libraries(python_baseline PRIVATE framerace::kernels)
target_link_options(python_baseline PRIVATE LINKER:--exclude-libs,ALL)

framerace_test(copied_code_test LIBRARIES framerace_run framerace_test_catalog)
set_property(TEST copied_code_test APPEND PROPERTY ENVIRONMENT
    FRAMERACE_TEST_PYTHON=${Python_EXECUTABLE} FRAMERACE_TEST_BUILD=${PROJECT_BINARY_DIR})
