framerace_layer(data USES model SOURCES
    advice.cpp
    columns.cpp
    confusion.cpp
    data_file.cpp
    data_params.cpp
    fields.cpp
    generate.cpp
    labels.cpp
    layout.cpp
    libsvm_text.cpp
    model_file.cpp
    problem.cpp
    table.cpp)
