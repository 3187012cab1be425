framerace_layer(cli USES gui custom SOURCES
    bench_commands.cpp
    command_line.cpp
    completion.cpp
    figure_flags.cpp
    host_flags.cpp
    info_commands.cpp
    job_options.cpp
    man_page.cpp
    own_algorithm.cpp
    printing.cpp
    run_commands.cpp
    train_command.cpp
    tune_command.cpp
    verifier.cpp)
target_link_libraries(framerace_cli PRIVATE CLI11::CLI11)
target_compile_definitions(framerace_cli PRIVATE FRAMERACE_VERSION="${PROJECT_VERSION}")

add_executable(framerace main.cpp)
target_link_libraries(framerace PRIVATE framerace_cli framerace_algorithms)
set_target_properties(framerace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
