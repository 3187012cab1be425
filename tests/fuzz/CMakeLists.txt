framerace_test(readers_test SOURCES packet_reader.cpp readers.cpp LIBRARIES framerace_tune framerace_test_catalog)
target_compile_definitions(readers_test PRIVATE FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")

if(FRAMERACE_SANITIZE MATCHES fuzzer)
    add_executable(fuzzer fuzzer.cpp packet_reader.cpp readers.cpp)
    target_link_libraries(fuzzer PRIVATE framerace_tune framerace_test_catalog)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
