target_sources(framerace_gui PRIVATE
    lab_exporter.cpp
    lab_tab.cpp
    results_view.cpp
    sweep_form.cpp
    sweep_runner.cpp
    table_model.cpp)
