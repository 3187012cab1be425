framerace_test(data_test LIBRARIES framerace_engine LABELS asan)
