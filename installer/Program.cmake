# The program looks for lib/framerace and share/framerace beside its own bin/, so these folders are fixed.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(resources ${PROJECT_SOURCE_DIR}/resources)

install(TARGETS framerace DESTINATION bin)
install(TARGETS framerace_vips DESTINATION lib/framerace)
if(FRAMERACE_VIDEO)
    install(TARGETS framerace_video DESTINATION lib/framerace COMPONENT video)
endif()

# The stock cascades stay links to OpenCV's own files.
install(DIRECTORY ${resources}/samples ${resources}/results ${resources}/include ${resources}/templates
                  ${PROJECT_SOURCE_DIR}/presets ${PROJECT_BINARY_DIR}/share/framerace/cascades
    DESTINATION share/framerace)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/engine/worker/askpass.sh ${PROJECT_SOURCE_DIR}/engine/worker/start.sh
    DESTINATION share/framerace/worker)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/framerace)
install(FILES ${PROJECT_SOURCE_DIR}/README.md copyright DESTINATION share/doc/framerace)

install(FILES ${resources}/framerace.desktop DESTINATION share/applications)
install(FILES ${resources}/icons/framerace.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES ${resources}/completion.bash RENAME framerace DESTINATION share/bash-completion/completions)

# The program writes its own man page. It does so while installing, since a build need not be able to run.
install(CODE [[
    set(page ${CMAKE_INSTALL_PREFIX}/share/man/man1/framerace.1.gz)
    message(STATUS "Installing: $ENV{DESTDIR}${page}")
    file(MAKE_DIRECTORY $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/man/man1)
    execute_process(COMMAND "$<TARGET_FILE:framerace>" --man-page COMMAND gzip -9n
        OUTPUT_FILE $ENV{DESTDIR}${page} COMMAND_ERROR_IS_FATAL ANY)
    file(CHMOD $ENV{DESTDIR}${page} PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${page})]])
