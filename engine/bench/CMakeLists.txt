framerace_layer(bench USES worker SOURCES
    analysis.cpp
    baseline.cpp
    compare.cpp
    contestant.cpp
    documents.cpp
    figure.cpp
    figure_curves.cpp
    figure_phases.cpp
    figure_spec.cpp
    figure_stages.cpp
    google_benchmark.cpp
    job_analysis.cpp
    job_contestant.cpp
    job_files.cpp
    job_input.cpp
    job_race.cpp
    json_parts.cpp
    machine.cpp
    nvml.cpp
    panels.cpp
    paper_tables.cpp
    plan.cpp
    plan_json.cpp
    pool.cpp
    power.cpp
    race.cpp
    recorded.cpp
    remote_sweep.cpp
    results.cpp
    results_file.cpp
    rig.cpp
    schedule.cpp
    statistics.cpp
    sweep.cpp
    table.cpp
    verdict.cpp
    wording.cpp)
target_link_libraries(framerace_bench PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(framerace_bench PRIVATE
    FRAMERACE_VERSION="${PROJECT_VERSION}"
    FRAMERACE_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
