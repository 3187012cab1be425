# cmake -DFILES=... -DALLOWED=... -P CheckIncludes.cmake
# Fails if one of the files includes a header of the project from outside the allowed folders.
list(JOIN ALLOWED "|" folders)
list(JOIN ALLOWED ", " names)
foreach(file IN LISTS FILES)
    file(STRINGS ${file} includes REGEX "^ *# *include *(\"|<(cli|engine|gui|tests)/)")
    foreach(line IN LISTS includes)
        if(NOT line MATCHES "[\"<](${folders})/" OR line MATCHES "\\.\\./")
            message(SEND_ERROR "${file} has `${line}`, but its layer may use only ${names}")
        endif()
    endforeach()
endforeach()
