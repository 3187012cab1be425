target_sources(framerace_gui PRIVATE array_chart.cpp axis_scale.cpp chart_view.cpp export.cpp figure_drawing.cpp page.cpp)
