framerace_test(packet_test LIBRARIES framerace_worker framerace_test_catalog)
# ThreadSanitizer cannot run this one: the worker uses the threads of oneTBB and FFmpeg, whose locks it cannot see.
framerace_test(worker_test LIBRARIES framerace_tune framerace_live framerace_test_catalog LABELS gpu)
framerace_test(ssh_test LIBRARIES framerace_worker)
foreach(suite worker_test ssh_test)
    add_dependencies(${suite} framerace)
endforeach()
if(FRAMERACE_VIDEO)
    target_link_libraries(worker_test PRIVATE v4l2_emulator)
    target_link_options(worker_test PRIVATE LINKER:--no-as-needed) # The program never names its functions.
    target_compile_definitions(worker_test PRIVATE
        FRAMERACE_VIDEOS="${PROJECT_SOURCE_DIR}/tests/engine/videos/" SLOW_LINK="${PROJECT_SOURCE_DIR}/tools/slow_link.py")
endif()

add_executable(link_timer link_timer.cpp)
target_link_libraries(link_timer PRIVATE framerace_live framerace_worker framerace_test_catalog)
set_target_properties(link_timer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
