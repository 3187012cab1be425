# Sets `result` to the GPU architectures to build for when the user names none.
function(framerace_gpu_architectures result)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
    string(REGEX MATCHALL "[0-9]+" known "${known}")

    if(FRAMERACE_RELEASE)
        # Machine code also runs on later minor versions: 86 on Ada, 100 and 120 on every Blackwell card.
        # That does not hold for the Jetson Orin, which is 87.
        set(wanted 75 80 86 87 90 100 120)
    else()
        execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                        OUTPUT_VARIABLE wanted ERROR_QUIET)
        string(REGEX MATCHALL "[0-9]+\\.[0-9]" wanted "${wanted}")
        list(TRANSFORM wanted REPLACE "\\." "")
    endif()

    # 90 comes with PTX, which the driver compiles for any later GPU. It stands in for those that nvcc lacks.
    set(chosen)
    foreach(architecture IN LISTS wanted)
        if(architecture LESS 75)
            message(STATUS "No code for compute capability ${architecture}: the kernels need Turing or later")
        elseif(architecture EQUAL 90 OR NOT architecture IN_LIST known)
            list(APPEND chosen 90)
        elseif(FRAMERACE_RELEASE)
            list(APPEND chosen ${architecture}-real)
        else()
            list(APPEND chosen ${architecture})
        endif()
    endforeach()
    if(NOT chosen)
        set(chosen 75) # Its PTX runs on every card that the kernels support.
    endif()
    list(REMOVE_DUPLICATES chosen)
    message(STATUS "GPU architectures: ${chosen}")
    set(${result} ${chosen} PARENT_SCOPE)
endfunction()

# Our own earlier choice is made again, since the cards or nvcc may have changed. The user's stays.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "GPU architectures to build for")
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES OR CMAKE_CUDA_ARCHITECTURES STREQUAL FRAMERACE_FOUND_ARCHITECTURES)
    framerace_gpu_architectures(architectures)
    set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPU architectures to build for" FORCE)
    set(FRAMERACE_FOUND_ARCHITECTURES "${architectures}" CACHE INTERNAL "")
endif()
