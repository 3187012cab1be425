framerace_layer(model USES support SOURCES
    algorithm.cpp
    algorithm_json.cpp
    catalog.cpp
    colours.cpp
    encoding.cpp
    job.cpp
    job_json.cpp
    message.cpp
    output.cpp
    params.cpp
    preset.cpp
    python_script.cpp)
