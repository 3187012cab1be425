target_sources(framerace_engine PRIVATE
    advice.cpp
    columns.cpp
    confusion.cpp
    data_params.cpp
    encoding.cpp
    fields.cpp
    generate.cpp
    labels.cpp
    layout.cpp
    libsvm_text.cpp
    problem.cpp
    regions.cpp
    table.cpp)
