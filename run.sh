#!/usr/bin/env bash
# Installs what is missing, builds, and then:
#   ./run.sh           opens the window
#   ./run.sh test      runs the tests; further arguments go to ctest. FRAMERACE_PYTHON=OFF leaves Python out
#   ./run.sh build     stops there
#   ./run.sh cuda      the same, after fetching NVIDIA's compiler if no nvcc fits; `cuda 12.4` fetches that version
#   ./run.sh deb       packs a release build into dist/ as a Debian package
#   ./run.sh bundle    packs a release build into dist/ as the relocatable bundle
#   ./run.sh ARGS...   runs build/bin/framerace ARGS...
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")
mode=${1:-}

# choose_python PURPOSE FOLDER. The tests build the Python package with .test-venv. Once that folder is gone, or
# CMake has failed with it, the package is turned off again, so that it never keeps the program from building.
choose_python() {
    local venv=$root/.test-venv cache=$2/CMakeCache.txt uses_venv=false
    if grep -qx FRAMERACE_PYTHON:BOOL=ON "$cache" && grep -qF "=$venv/bin/python" "$cache"; then
        uses_venv=true
    fi
    if [[ $1 == test && ${FRAMERACE_PYTHON:-} != OFF ]]; then
        $uses_venv && [[ $2/build.ninja -nt $venv/installed.txt ]] && return
        cmake "$2" -U '*Python_*' -U 'nanobind_*' -U 'NB_*' -D FRAMERACE_PYTHON=ON \
            -D Python_EXECUTABLE="$venv/bin/python" && return
        cmake "$2" -D FRAMERACE_PYTHON=OFF >/dev/null
        echo "To test without the Python package, run: FRAMERACE_PYTHON=OFF ./run.sh test"
        exit 1
    elif $uses_venv && [[ $1 == test || ! -e $venv/installed.txt || ! -x $venv/bin/python ]]; then
        cmake "$2" -D FRAMERACE_PYTHON=OFF
    fi
}

# build PURPOSE PRESET FOLDER TARGET [fetch [VERSION]]
# Standard output belongs to the program, so that its JSON can be piped.
build() {
    "$root/tools/install-packages.sh" "$1"
    [[ -e $root/$3/build.ninja ]] || cmake -S "$root" --preset "$2"
    choose_python "$1" "$root/$3"
    "$root/tools/choose-cuda.sh" "$root/$3" "${@:5}"
    cmake --build "$root/$3" --target "$4" --parallel "$(nproc)"
} >&2

case $mode in
build)
    build app default build framerace
    ;;
cuda)
    build app default build framerace fetch "${2:-}"
    ;;
bundle | deb)
    build "$mode" release build-release "$mode"
    ;;
test)
    build test default build all
    exec ctest --test-dir "$root/build" --output-on-failure --no-tests=error "${@:2}"
    ;;
*)
    build app default build framerace
    exec "$root/build/bin/framerace" "$@"
    ;;
esac
