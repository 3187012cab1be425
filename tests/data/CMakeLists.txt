framerace_test(data_test LIBRARIES framerace_run)

find_package(LibArchive REQUIRED)
framerace_test(data_formats_test LIBRARIES framerace_data LibArchive::LibArchive)

framerace_test(truth_test LIBRARIES framerace_data)
target_compile_definitions(truth_test PRIVATE COCO_SET="${CMAKE_CURRENT_SOURCE_DIR}/coco")
