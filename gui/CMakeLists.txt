add_library(framerace_gui STATIC
    application.cpp
    background.cpp
    exporter.cpp
    file_dialogs.cpp
    flat_style.cpp
    fonts.cpp
    icons.cpp
    main_window.cpp
    notice.cpp
    open_menus.cpp
    opener.cpp
    settings.cpp
    shortcuts.cpp
    theme.cpp
    widgets.cpp)
set_target_properties(framerace_gui PROPERTIES AUTOMOC ON)
target_link_libraries(framerace_gui
    PUBLIC framerace_engine Qt6::Widgets
    PRIVATE QCustomPlotQt6::QCustomPlotQt6 Qt6::Svg Qt6::PrintSupport)
set(icon_dir ${PROJECT_SOURCE_DIR}/resources/icons)
qt_add_resources(framerace_gui icons PREFIX /icons BASE ${icon_dir}
    FILES ${icon_dir}/framerace.svg ${icon_dir}/symbols.svg)
set_source_files_properties(explore/resample.cpp PROPERTIES COMPILE_OPTIONS -O3) # Its loops must vectorise.

add_subdirectory(charts)
add_subdirectory(explore)
add_subdirectory(lab)
