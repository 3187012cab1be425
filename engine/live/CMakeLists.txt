framerace_layer(live USES run SOURCES
    live_race.cpp
    live_session.cpp
    player.cpp
    recorder.cpp
    regions.cpp
    scene_maker.cpp)
