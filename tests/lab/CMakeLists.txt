add_library(framerace_fake_lab STATIC fake_lab.cpp)
target_link_libraries(framerace_fake_lab PUBLIC framerace_engine framerace_test_support)

framerace_test(lab_measuring_test LIBRARIES framerace_fake_lab LABELS gpu)
framerace_test(lab_results_test LIBRARIES framerace_fake_lab)
framerace_test(lab_window_test LIBRARIES framerace_fake_lab framerace_gui Qt6::Svg)

framerace_test(lab_cli_test)
add_dependencies(lab_cli_test framerace)
target_compile_definitions(lab_cli_test PRIVATE FRAMERACE_PROGRAM="$<TARGET_FILE:framerace>")
