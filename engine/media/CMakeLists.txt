target_sources(framerace_engine PRIVATE image_file.cpp)
