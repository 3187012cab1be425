target_sources(framerace_gui PRIVATE axis_scale.cpp chart_view.cpp export.cpp figure_drawing.cpp page.cpp)
