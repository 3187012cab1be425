target_sources(framerace_gui PRIVATE lab_tab.cpp)
