framerace_layer(data USES model SOURCES
    advice.cpp
    archive.cpp
    arff.cpp
    array_table.cpp
    arrays.cpp
    columns.cpp
    confusion.cpp
    data_file.cpp
    data_params.cpp
    feature_reader.cpp
    fields.cpp
    generate.cpp
    labels.cpp
    layout.cpp
    libsvm_export.cpp
    libsvm_text.cpp
    model_file.cpp
    other_formats.cpp
    problem.cpp
    query_columns.cpp
    scoring.cpp
    stored_array.cpp
    table.cpp
    truth/boxes.cpp
    truth/class_names.cpp
    truth/coco.cpp
    truth/lines.cpp
    truth/matching.cpp
    truth/reading.cpp
    truth/writing.cpp
    truth/xml.cpp)

find_package(LibArchive REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(framerace_data PRIVATE LibArchive::LibArchive pugixml::pugixml PkgConfig::YAML ZLIB::ZLIB)
