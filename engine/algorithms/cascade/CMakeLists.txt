target_sources(framerace_engine PRIVATE cascade_algorithm.cpp cascade_files.cpp cascade_peer.cpp)
