#!/usr/bin/env bash
# Installs what is missing, builds, and then:
#   ./run.sh           opens the window
#   ./run.sh test      runs the tests; further arguments go to ctest
#   ./run.sh build     stops there
#   ./run.sh deb       packs a release build into dist/ as a Debian package
#   ./run.sh bundle    packs a release build into dist/ as the relocatable bundle
#   ./run.sh ARGS...   runs build/bin/framerace ARGS...
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")
mode=${1:-}

# build PURPOSE PRESET FOLDER TARGET. Standard output belongs to the program, so that its JSON can be piped.
build() {
    "$root/tools/install-packages.sh" "$1"
    [[ -e $root/$3/build.ninja ]] || cmake -S "$root" --preset "$2"
    if [[ $1 == test ]] && ! grep -qx FRAMERACE_PYTHON:BOOL=ON "$root/$3/CMakeCache.txt"; then
        cmake "$root/$3" -D FRAMERACE_PYTHON=ON -D Python_EXECUTABLE="$root/.test-venv/bin/python"
    fi
    cmake --build "$root/$3" --target "$4" --parallel "$(nproc)"
} >&2

case $mode in
build)
    build app default build framerace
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
