framerace_layer(worker USES run SOURCES
    client/child.cpp
    client/connection.cpp
    client/errand.cpp
    client/installation.cpp
    client/launch.cpp
    client/prompts.cpp
    client/remote_frames.cpp
    client/remote_runs.cpp
    client/ssh_hosts.cpp
    client/uploads.cpp
    client/worker.cpp
    link/digest.cpp
    link/link.cpp
    link/packet.cpp
    link/stream.cpp
    link/values.cpp
    server/frames.cpp
    server/runs.cpp
    server/server.cpp
    server/store.cpp)
pkg_check_modules(WORKER REQUIRED IMPORTED_TARGET libzstd libxxhash)
target_link_libraries(framerace_worker PRIVATE PkgConfig::WORKER PkgConfig::DEFLATE)

foreach(script askpass.sh start.sh)
    configure_file(${script} ${PROJECT_BINARY_DIR}/share/framerace/worker/${script} COPYONLY)
endforeach()
