# The build tree has the layout of an installation, so the program finds its data the same way in both.
set(data_dir ${PROJECT_BINARY_DIR}/share/framerace)
file(MAKE_DIRECTORY ${data_dir}/cascades)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/samples ${data_dir}/samples SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/presets ${data_dir}/presets SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/results ${data_dir}/results SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${data_dir}/include SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/templates ${data_dir}/templates SYMBOLIC)

find_path(OPENCV_DATA_DIR haarcascades/haarcascade_frontalface_default.xml
          PATHS /usr/share /usr/local/share PATH_SUFFIXES opencv4 REQUIRED)
file(GLOB stock_cascades ${OPENCV_DATA_DIR}/haarcascades/*.xml ${OPENCV_DATA_DIR}/lbpcascades/*.xml)
foreach(cascade IN LISTS stock_cascades)
    cmake_path(GET cascade FILENAME name)
    file(CREATE_LINK ${cascade} ${data_dir}/cascades/${name} SYMBOLIC)
endforeach()
