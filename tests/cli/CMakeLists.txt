framerace_test(cli_test)
add_dependencies(cli_test framerace v4l2_emulator)
target_compile_definitions(cli_test PRIVATE
    FRAMERACE_PROGRAM="$<TARGET_FILE:framerace>"
    ANIMATION="${PROJECT_SOURCE_DIR}/tests/engine/pictures/moving.gif"
    FRAMERACE_WITH_VIDEO=$<BOOL:${FRAMERACE_VIDEO}>
    V4L2_EMULATOR="$<TARGET_FILE:v4l2_emulator>")
