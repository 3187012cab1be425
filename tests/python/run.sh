#!/usr/bin/env bash
# run.sh BUILD_DIR PYTHON [PYTEST_ARGUMENT...]
# Installs the build's Python package in an empty folder, and runs pytest from there.
set -euo pipefail
tests=$(dirname "$(readlink -f "$0")")
build=$(readlink -f "$1")
python=$(realpath --no-symlinks "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cmake --install "$build" --component python --prefix site >/dev/null
FRAMERACE_PROGRAM=$build/bin/framerace PYTHONPATH=$work/site "$python" -B -m pytest -q "$tests" "${@:3}"
