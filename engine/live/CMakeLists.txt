target_sources(framerace_engine PRIVATE
    annotate.cpp
    export.cpp
    live_session.cpp
    maps.cpp
    pipeline.cpp
    player.cpp
    recorder.cpp
    report.cpp
    scene_maker.cpp)
