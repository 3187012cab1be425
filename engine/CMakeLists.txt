# From the bottom to the top. docs/architecture.md draws the layers.
add_subdirectory(support)
add_subdirectory(model)
add_subdirectory(data)
add_subdirectory(media)
add_subdirectory(run)
add_subdirectory(live)
add_subdirectory(bench)
add_subdirectory(algorithms)
