#!/usr/bin/env bash
# fuzz.sh [SECONDS [READER...]]
# Runs libFuzzer, with AddressSanitizer and UBSan, on each of our readers for five minutes or as long as given.
# Inputs that fail are left in build-fuzz/.
# The first build is slow: clang takes minutes over the instrumented SIMD code of the cascades alone.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-300}
readers=("${@:2}")
((${#readers[@]})) || readers=(binary cascade data model packet picture preset results search sparse truth)

tools/install-packages.sh sanitize
cmake -B build-fuzz -G Ninja --log-level WARNING -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS=-w \
    -DFRAMERACE_CUDA=OFF -DFRAMERACE_VIDEO=OFF -DFRAMERACE_SANITIZE=address,undefined,fuzzer-no-link
cmake --build build-fuzz --target fuzzer --parallel "${JOBS:-$(nproc)}"
status=0
for reader in "${readers[@]}"; do
    mkdir -p "build-fuzz/corpus/$reader"
    FRAMERACE_FUZZ=$reader setarch -R build-fuzz/tests/fuzzer -max_total_time="$seconds" -timeout=20 -max_len=8192 \
        -artifact_prefix="build-fuzz/$reader-" "build-fuzz/corpus/$reader" "tests/fuzz/inputs/$reader" || status=1
done
exit $status
