framerace_layer(tune USES bench SOURCES
    classifier_search.cpp
    detector_search.cpp
    figures.cpp
    folds.cpp
    remote_search.cpp
    results.cpp
    results_file.cpp
    run.cpp
    save_best.cpp
    search.cpp
    session.cpp
    summary.cpp)
