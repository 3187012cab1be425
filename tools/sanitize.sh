#!/usr/bin/env bash
# Runs every suite under AddressSanitizer and UBSan, and those labelled `tsan` under ThreadSanitizer. The
# templates' suite is left out, since nearly all its time is nvcc's.
#   tools/sanitize.sh [asan|tsan [CTEST_ARGUMENT...]]
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install-packages.sh sanitize

# These builds have no OpenCL: PoCL's compiler leaks.
unset FRAMERACE_REQUIRE_OPENCL
# The usual status of a finding is 1, which some suites expect of the program.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export LSAN_OPTIONS=suppressions=$PWD/tests/support/lsan-suppressions.txt:print_suppressions=0
export TSAN_OPTIONS=suppressions=$PWD/tests/support/tsan-suppressions.txt
for kind in ${1:-asan tsan}; do
    if [[ $kind == tsan ]]; then target=tests_tsan label=(-L tsan); else target=all label=(-E '^templates_test$'); fi
    # When its compiler changes, CMake forgets all other settings, and would build without the sanitizers.
    fresh=()
    grep -qs '^CMAKE_CXX_COMPILER:.*clang++-22$' "build-$kind/CMakeCache.txt" || fresh=(--fresh)
    cmake --preset "$kind" "${fresh[@]}" --log-level WARNING
    cmake --build "build-$kind" --target "$target" --parallel "$(nproc)"
    # The sanitizers cannot cope with the address randomisation of some kernels.
    setarch -R ctest --test-dir "build-$kind" "${label[@]}" --parallel "$(nproc)" --output-on-failure \
        --no-tests=error "${@:2}"
done
