framerace_layer(algorithms USES data SOURCES
    built_in.cpp
    python_writers.cpp
    canny/canny_algorithm.cpp
    canny/canny_opencv.cpp
    cascade/cascade_algorithm.cpp
    cascade/cascade_files.cpp
    cascade/cascade_peer.cpp
    cascade/scan_tuning.cpp
    knn/knn_algorithm.cpp
    knn/knn_opencv.cpp
    knn/knn_tuning.cpp
    primitives/array_algorithms.cpp
    primitives/picture_algorithms.cpp
    sliding_window/sliding_window_algorithm.cpp
    svm/class_weights.cpp
    svm/model_cache.cpp
    svm/svm_algorithm.cpp
    svm/svm_libsvm.cpp
    svm/svm_models.cpp
    svm/svm_tuning.cpp
    tuning/divisible_rows.cpp
    tuning/one_by_one.cpp)
target_link_libraries(framerace_algorithms PRIVATE OpenCV::imgproc OpenCV::ml OpenCV::objdetect LibSVM::svm)
