# Run by CPack on the staged files: what Debian's policy asks beyond a plain installation.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)

# Links within /usr are relative.
file(GLOB cascades ${usr}/share/framerace/cascades/*)
foreach(link IN LISTS cascades)
    file(READ_SYMLINK ${link} target)
    file(RELATIVE_PATH target /usr/share/framerace/cascades ${target})
    file(CREATE_LINK ${target} ${link} SYMBOLIC)
endforeach()

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${usr}/share/doc/framerace/changelog
    "framerace (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * The changes are in the git history.\n\n"
    " -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
execute_process(COMMAND gzip -9n ${usr}/share/doc/framerace/changelog COMMAND_ERROR_IS_FATAL ANY)

# The packer's umask has no say.
execute_process(COMMAND chmod -R go=u-w ${usr} COMMAND_ERROR_IS_FATAL ANY)
