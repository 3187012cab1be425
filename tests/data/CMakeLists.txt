framerace_test(data_test LIBRARIES framerace_run)

find_package(LibArchive REQUIRED)
framerace_test(data_formats_test LIBRARIES framerace_data LibArchive::LibArchive)
