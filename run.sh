#!/usr/bin/env bash
# Installs what is missing, builds, and then:
#   ./run.sh           opens the window
#   ./run.sh test      runs the tests; further arguments go to ctest
#   ./run.sh build     stops there
#   ./run.sh bundle    packs the relocatable bundle into dist/
#   ./run.sh ARGS...   runs build/bin/framerace ARGS...
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")
mode=${1:-}

# Standard output belongs to the program, so that its JSON can be piped.
build() {
    "$root/tools/install-packages.sh" "$1"
    [[ -e $root/build/build.ninja ]] || cmake -S "$root" --preset default
    cmake --build "$root/build" --target "$2" --parallel "$(nproc)"
} >&2

case $mode in
build)
    build app framerace
    ;;
bundle)
    build bundle bundle
    ;;
test)
    build test all
    exec ctest --test-dir "$root/build" --output-on-failure --no-tests=error "${@:2}"
    ;;
*)
    build app framerace
    exec "$root/build/bin/framerace" "$@"
    ;;
esac
