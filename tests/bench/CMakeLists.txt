add_library(framerace_fake_rig STATIC fake_rig.cpp)
target_link_libraries(framerace_fake_rig PUBLIC framerace_bench framerace_test_catalog framerace_test_support)

framerace_test(bench_measuring_test LIBRARIES framerace_fake_rig LABELS gpu)
# It checks the clock with a kernel of known length, which another suite on the GPU would hold up.
set_tests_properties(bench_measuring_test PROPERTIES RUN_SERIAL ON)
framerace_test(bench_jobs_test LIBRARIES framerace_fake_rig LABELS gpu)
framerace_test(bench_results_test LIBRARIES framerace_fake_rig)
framerace_test(bench_rounds_test LIBRARIES framerace_fake_rig)
target_compile_definitions(bench_rounds_test PRIVATE FORMAT_1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/format-1.json")
framerace_test(bench_figures_test LIBRARIES framerace_fake_rig framerace_gui)
framerace_test(bench_tab_test LIBRARIES framerace_fake_rig framerace_gui Qt6::Svg)

framerace_test(bench_cli_test)
add_dependencies(bench_cli_test framerace)
target_compile_definitions(bench_cli_test PRIVATE FRAMERACE_PROGRAM="$<TARGET_FILE:framerace>")
