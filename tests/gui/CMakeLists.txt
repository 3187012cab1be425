# One executable, since linking the window is slow. It runs the suites named in gui_test.cpp in turn.
framerace_test(gui_test
    SOURCES data_suite.cpp driver.cpp explore_suite.cpp parts_suite.cpp playback_suite.cpp
    LIBRARIES framerace_gui framerace_test_catalog framerace_gpu_faults
    LABELS gpu)
