target_sources(framerace_engine PRIVATE
    analysis.cpp
    baseline.cpp
    compare.cpp
    contestant.cpp
    documents.cpp
    figure.cpp
    figure_curves.cpp
    google_benchmark.cpp
    machine.cpp
    nvml.cpp
    plan.cpp
    plan_json.cpp
    power.cpp
    race.cpp
    results.cpp
    results_file.cpp
    rig.cpp
    statistics.cpp
    sweep.cpp
    table.cpp
    verdict.cpp
    wording.cpp)

set(build_facts
    FRAMERACE_LAB_VERSION="${PROJECT_VERSION}"
    FRAMERACE_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
set_source_files_properties(machine.cpp TARGET_DIRECTORY framerace_engine PROPERTIES
    COMPILE_DEFINITIONS "${build_facts}")
