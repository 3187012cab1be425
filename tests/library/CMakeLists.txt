framerace_test(earlier_names_test)
framerace_test(phases_test LABELS gpu)
