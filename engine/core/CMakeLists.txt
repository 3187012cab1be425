target_sources(framerace_engine PRIVATE
    algorithm.cpp
    catalog.cpp
    colours.cpp
    files.cpp
    host.cpp
    input.cpp
    job.cpp
    job_json.cpp
    json_fields.cpp
    output.cpp
    params.cpp
    preset.cpp
    runner.cpp
    text.cpp)
