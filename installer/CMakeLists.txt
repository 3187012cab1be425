# Three components are installed: `library`, `program`, and the program's `video` module.
include(GNUInstallDirs)

include(Library.cmake)
if(FRAMERACE_APP)
    include(Program.cmake)
    include(Packages.cmake)
endif()
