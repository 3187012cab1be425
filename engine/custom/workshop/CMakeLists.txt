framerace_layer(workshop USES custom bench SOURCES
    history.cpp
    host_tools.cpp
    macro_search.cpp
    program_run.cpp
    slowness.cpp
    trial.cpp)
