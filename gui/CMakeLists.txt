framerace_layer(gui USES live bench tune SOURCES
    application.cpp
    background.cpp
    batch_export.cpp
    exporter.cpp
    file_dialogs.cpp
    flat_style.cpp
    fonts.cpp
    frame_range_menu.cpp
    icons.cpp
    main_window.cpp
    notice.cpp
    open_menus.cpp
    opener.cpp
    settings.cpp
    shortcuts.cpp
    theme.cpp
    widgets.cpp
    bench/bench_exporter.cpp
    bench/bench_tab.cpp
    bench/figure_form.cpp
    bench/figure_preview.cpp
    bench/results_view.cpp
    bench/run_history.cpp
    bench/runs_menu.cpp
    bench/sweep_form.cpp
    bench/sweep_runner.cpp
    bench/table_model.cpp
    charts/array_chart.cpp
    charts/axis_scale.cpp
    charts/chart_view.cpp
    charts/count_chart.cpp
    charts/export.cpp
    charts/figure_drawing.cpp
    charts/live_charts.cpp
    charts/page.cpp
    charts/sheet.cpp
    tune/search_export.cpp
    tune/search_exporter.cpp
    tune/search_form.cpp
    tune/search_runner.cpp
    tune/search_view.cpp
    tune/tune_tab.cpp
    explore/explore_tab.cpp
    explore/controls/boxes_menu.cpp
    explore/controls/file_picker.cpp
    explore/controls/host_picker.cpp
    explore/controls/keep_up_bar.cpp
    explore/controls/overlay_panel.cpp
    explore/controls/param_editors.cpp
    explore/controls/param_panel.cpp
    explore/controls/reading_bar.cpp
    explore/controls/remedy_panel.cpp
    explore/controls/run_panel.cpp
    explore/controls/thumbnail_model.cpp
    explore/controls/thumbnail_strip.cpp
    explore/controls/transport_bar.cpp
    explore/controls/work_bar.cpp
    explore/pages/confusion_view.cpp
    explore/pages/labels_page.cpp
    explore/pages/numbers_page.cpp
    explore/pages/query_panel.cpp
    explore/pages/region_view.cpp
    explore/pages/result_stack.cpp
    explore/pages/row_model.cpp
    explore/race/no_gpu_note.cpp
    explore/race/race_model.cpp
    explore/race/race_panel.cpp
    explore/race/time_bars.cpp
    explore/state/hardware.cpp
    explore/state/host_model.cpp
    explore/state/live_controller.cpp
    explore/state/saved_work.cpp
    explore/state/setup.cpp
    explore/state/setup_model.cpp
    explore/truth/box_editor.cpp
    explore/truth/truth_files.cpp
    explore/truth/truth_model.cpp
    explore/truth/truth_panel.cpp
    explore/viewer/canvas.cpp
    explore/viewer/comparison_panel.cpp
    explore/viewer/resample.cpp
    explore/viewer/scene_renderer.cpp
    explore/viewer/viewer.cpp
    explore/viewer/viewer_bar.cpp
    explore/viewer/viewer_marks.cpp)
set_target_properties(framerace_gui PROPERTIES AUTOMOC ON)
target_link_libraries(framerace_gui
    PUBLIC Qt6::Widgets
    PRIVATE OpenCV::imgproc QCustomPlotQt6::QCustomPlotQt6 Qt6::Svg Qt6::PrintSupport)
set(icon_dir ${PROJECT_SOURCE_DIR}/resources/icons)
qt_add_resources(framerace_gui icons PREFIX /icons BASE ${icon_dir}
    FILES ${icon_dir}/framerace.svg ${icon_dir}/symbols.svg)
# Its loops must vectorise.
set_source_files_properties(explore/viewer/resample.cpp PROPERTIES COMPILE_OPTIONS -O3)
