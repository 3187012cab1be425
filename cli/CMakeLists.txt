add_executable(framerace
    completion.cpp
    info_commands.cpp
    job_options.cpp
    lab_commands.cpp
    main.cpp
    man_page.cpp
    printing.cpp
    run_commands.cpp
    train_command.cpp)
target_link_libraries(framerace PRIVATE framerace_gui CLI11::CLI11)
target_compile_definitions(framerace PRIVATE FRAMERACE_VERSION="${PROJECT_VERSION}")
set_target_properties(framerace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
