#!/usr/bin/env bash
# Runs the suites labelled `asan` under AddressSanitizer and UBSan, and those labelled `tsan` under
# ThreadSanitizer. Name one of the two to run only that.
set -euo pipefail
cd "$(dirname "$0")/.."

# These builds have no OpenCL: PoCL's compiler leaks.
unset FRAMERACE_REQUIRE_OPENCL
export TSAN_OPTIONS=suppressions=$PWD/tests/support/tsan-suppressions.txt
for kind in ${1:-asan tsan}; do
    cmake --preset "$kind" --log-level WARNING
    cmake --build "build-$kind" --target "tests_$kind" --parallel "$(nproc)"
    # GCC's sanitizers cannot cope with the address randomisation of recent kernels.
    setarch -R ctest --test-dir "build-$kind" -L "$kind" --output-on-failure --no-tests=error
done
