# Names everything that the Python package lacks in one message, because pip's users see little else of CMake.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule NumPy)
set(missing)
if(NOT Python_FOUND)
    list(APPEND missing python3-dev)
endif()
set(libraries hwy TBB fmt pugixml ZLIB)
set(debian_packages libhwy-dev libtbb-dev libfmt-dev libpugixml-dev zlib1g-dev)
foreach(library package IN ZIP_LISTS libraries debian_packages)
    find_package(${library} QUIET)
    if(NOT ${library}_FOUND)
        list(APPEND missing ${package})
    endif()
endforeach()
find_path(OPENCV_DATA_DIR haarcascades/haarcascade_frontalface_default.xml
          PATHS /usr/share /usr/local/share PATH_SUFFIXES opencv4 share/opencv4)
if(NOT OPENCV_DATA_DIR)
    list(APPEND missing opencv-data)
endif()

if(missing)
    list(JOIN missing " " missing)
    message(FATAL_ERROR "The Python package needs system packages that were not found. On Debian or Ubuntu, run:\n"
                        "  sudo apt install ${missing}\n"
                        "Elsewhere, install their equivalents. CMAKE_PREFIX_PATH can name the folder that holds them.")
endif()

if(NOT Python_NumPy_FOUND)
    message(FATAL_ERROR "The Python package is built with NumPy's headers, and ${Python_EXECUTABLE} has no NumPy.")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED)
