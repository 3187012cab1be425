# Parsing other libraries' headers would be a quarter of the build, so the layers share two precompiled sets.
set(engine_headers algorithm array atomic chrono cmath condition_variable deque filesystem fstream functional future
    list map memory mutex numeric optional set span stop_token thread variant vector
    fmt/format.h fmt/ranges.h nlohmann/json.hpp QDir QRegularExpression QString)
set(window_headers ${engine_headers} QAction QApplication QBoxLayout QCheckBox QComboBox QDialog QFormLayout
    QHeaderView QLabel QLineEdit QMenu QPainter QPushButton QSpinBox QTimer QToolButton)
file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
foreach(set engine window)
    add_library(framerace_headers_${set} OBJECT ${PROJECT_BINARY_DIR}/nothing.cpp)
    target_link_libraries(framerace_headers_${set} PRIVATE Qt6::Core fmt::fmt nlohmann_json::nlohmann_json)
    list(TRANSFORM ${set}_headers REPLACE ".+" "<\\0>")
    target_precompile_headers(framerace_headers_${set} PRIVATE ${${set}_headers})
endforeach()
target_link_libraries(framerace_headers_window PRIVATE Qt6::Widgets)

# framerace_layer(NAME SOURCES file... [USES layer...])
# Makes the current folder the static library framerace_NAME. Its files may include headers of their own folder,
# of the layers that it uses, directly or not, and of the kernels. Any other include fails the build.
function(framerace_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
    set(target framerace_${name})
    add_library(${target} STATIC ${arg_SOURCES})
    target_link_libraries(${target} PUBLIC framerace::kernels)

    cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
    if(folder MATCHES "^engine/")
        target_precompile_headers(${target} REUSE_FROM framerace_headers_engine)
    else()
        target_precompile_headers(${target} REUSE_FROM framerace_headers_window)
    endif()

    set(allowed ${folder} kernels)
    foreach(lower IN LISTS arg_USES)
        target_link_libraries(${target} PUBLIC framerace_${lower})
        get_target_property(inherited framerace_${lower} FRAMERACE_FOLDERS)
        list(APPEND allowed ${inherited})
    endforeach()
    list(REMOVE_DUPLICATES allowed)
    set_target_properties(${target} PROPERTIES FRAMERACE_FOLDERS "${allowed}")

    file(GLOB_RECURSE files CONFIGURE_DEPENDS *.h *.cpp *.cu)
    list(FILTER files EXCLUDE REGEX "/main\\.cpp$") # It joins the layers.
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckIncludes.cmake)
    add_custom_command(OUTPUT includes.checked
        COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" "-DALLOWED=${allowed}" -P ${script}
        COMMAND ${CMAKE_COMMAND} -E touch includes.checked
        DEPENDS ${files} ${script}
        COMMENT "Checking the includes of ${folder}"
        VERBATIM)
    add_custom_target(${target}_includes DEPENDS includes.checked)
    add_dependencies(${target} ${target}_includes)

    # The files of a folder use the same templates, so they are compiled together. Their private names must
    # therefore differ.
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${FRAMERACE_UNITY} UNITY_BUILD_MODE GROUP
        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
    if(FRAMERACE_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
        target_compile_options(${target} PRIVATE -Wno-subobject-linkage) # GCC takes the files for headers.
    endif()
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(GET source PARENT_PATH group)
        string(MAKE_C_IDENTIFIER "${name}_${group}" group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()
