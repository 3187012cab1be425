target_sources(framerace_kernels PRIVATE
    svm.cpp fixed_point.cpp grid.cpp model_file.cpp training.cpp tuned_model.cpp
    serial.cpp serial_train.cpp
    column_index.cpp cpu_kernels.cpp cpu_lean_predict.cpp cpu_predict.cpp cpu_train.cpp
    gpu_batch.cpp) # In every build: the tests run the GPU's logic on the host.
if(FRAMERACE_WITH_CUDA)
    target_sources(framerace_kernels PRIVATE
        gpu_predict.cpp gpu_coarse.cu gpu_vote.cu
        gpu_lanes.cpp gpu_train.cpp gpu_train_rows.cu gpu_train_solver.cu
        gpu_grid.cpp gpu_grid_vote.cu)
endif()
