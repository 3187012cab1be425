add_library(framerace_gui STATIC application.cpp fonts.cpp)
set_target_properties(framerace_gui PROPERTIES AUTOMOC ON)
target_link_libraries(framerace_gui
    PUBLIC framerace_engine Qt6::Widgets
    PRIVATE QCustomPlotQt6::QCustomPlotQt6 Qt6::Svg Qt6::PrintSupport)

add_subdirectory(charts)
add_subdirectory(explore)
add_subdirectory(lab)
