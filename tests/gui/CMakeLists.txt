# One executable, since linking the window is slow. It runs the suites named in gui_test.cpp in turn.
framerace_test(gui_test
    SOURCES boxes_suite.cpp data_suite.cpp driver.cpp explore_suite.cpp hosts_suite.cpp kernel_driver.cpp
        kernel_suite.cpp parts_suite.cpp playback_suite.cpp tune_suite.cpp workshop_suite.cpp
    LIBRARIES framerace_gui framerace_test_catalog framerace_gpu_faults QScintilla::QScintilla
    LABELS gpu)
add_dependencies(gui_test framerace)
if(FRAMERACE_VIDEO)
    target_link_libraries(gui_test PRIVATE v4l2_emulator)
    target_link_options(gui_test PRIVATE LINKER:--no-as-needed) # The program never names its functions.
    set_source_files_properties(boxes_suite.cpp PROPERTIES COMPILE_DEFINITIONS EMULATES_CAMERAS)
endif()

# Makes the screenshots in docs/images. The linter needs the file that moc writes for it, so only sanitizer builds
# leave it out.
add_executable(manual_pictures manual_pictures.cpp driver.cpp kernel_driver.cpp)
if(FRAMERACE_SANITIZE)
    set_target_properties(manual_pictures PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_link_libraries(manual_pictures PRIVATE
    framerace_test_support framerace_gui framerace_test_catalog QScintilla::QScintilla)
target_precompile_headers(manual_pictures REUSE_FROM framerace_test_headers_Widgets)
set_target_properties(manual_pictures PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(manual_pictures framerace)

set_target_properties(gui_test manual_pictures PROPERTIES UNITY_BUILD ${FRAMERACE_UNITY} UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
