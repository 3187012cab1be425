framerace_layer(live USES run SOURCES
    live_race.cpp
    live_session.cpp
    live_steadier.cpp
    player.cpp
    recorder.cpp
    referee.cpp
    regions.cpp
    scene_maker.cpp
    truth_scorer.cpp)
