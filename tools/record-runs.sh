#!/usr/bin/env bash
# Measures the runs that come with the program, for users without a GPU. Run it on an idle GPU server.
#
#     tools/record-runs.sh [PROGRAM [FOLDER]]
set -euo pipefail
program=${1:-build/bin/framerace}
folder=${2:-resources/results}

record() {
    local name=$1
    shift
    "$program" bench "$@" --samples 12 --time-cap 5 -o "$folder/recorded-$name.json" | tail -n 1
}

sizes=size=160x120,320x240,640x480,1280x720,1920x1080,3840x2160
record canny-sizes canny-break-even
record canny-filter-sizes canny-filter-sizes
record cascade-sizes faces-sizes --backends cpu,opencv,cuda
record window-sizes window --fit tile --sweep "$sizes" --backends cpu,cuda
record knn-references knn-references --backends cpu,cuda
record svm-references svm-references --backends cpu,cuda
record svm-train-references svm-train-references --backends cpu,cuda
record integral-sizes integral-sizes
record equalize-sizes equalize --fit tile --sweep "$sizes"
record cube cube-first-lesson
record cube-first-call cube-first-call
record reduce-methods reduce-methods
record scan scan random --sweep count=1024,16384,262144,4194304,67108864 --backends cpu,cuda
