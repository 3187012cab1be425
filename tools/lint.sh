#!/usr/bin/env bash
# Checks formatting and runs clang-tidy, shellcheck, ruff and mypy, on the named files or on all of them.
# Needs the build that `./run.sh test` leaves in build/.
# A source that passed is skipped until it, a header it includes or the settings change. clang-tidy cannot
# parse CUDA 13, so .cu files hold only kernels and launches; their per-thread logic is in headers that it
# sees through the tests.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@")
matching() { printf '%s\n' "${files[@]}" | grep -E "$1" || true; }

export passed="${XDG_CACHE_HOME:-$HOME/.cache}/framerace-lint"
export database=build/lint
mkdir -p "$passed" "$database"
# Clang cannot read GCC's precompiled headers. Without them, a missing include shows too.
sed -E 's/ -include [^ ]*cmake_pch\.hxx//' build/compile_commands.json >"$database/compile_commands.json"

joined_sources=$(grep -oP '"file": "\K[^"]*/Unity/[^"]*' "$database/compile_commands.json" | xargs -r grep -H '^#include')

# Prints the file that the build compiles for a source: the source itself, or the one that joins its folder.
unit_of() {
    local joined
    joined=$(grep -F ":#include \"$PWD/$1\"" <<<"$joined_sources" || true)
    joined=${joined%%:*}
    echo "${joined:-$PWD/$1}"
}

# Version 22 is the first that does not search the system's headers, which took most of the time.
# shellcheck disable=SC2317 # Called through xargs.
run_tidy() {
    clang-tidy-22 --quiet -p "$database" --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-error "$@" 2>/dev/null
}

# shellcheck disable=SC2317
tidy() {
    local unit=$1 object key
    object=$(grep -F -- "-c $unit\"" "$database/compile_commands.json" | grep -oP -m1 -- '-o \K\S+' || true)
    if [[ -z $object ]]; then
        # It is not part of this configuration, so it borrows the flags of a neighbour, which may not be ours.
        run_tidy --extra-arg=-I"$PWD" --extra-arg=-I"$PWD/resources/include" --extra-arg=-std=c++20 "$unit"
        return
    fi
    key=$({
        clang-tidy-22 --version
        cat .clang-tidy
        ninja -C build -t deps "$object" | tail -n +2 | grep -v -e '^ */usr/' -e '\.moc$' -e cmake_pch -e /Unity/ |
            (cd build && xargs -r cat)
    } | sha256sum | cut -d' ' -f1)
    [[ -e $passed/$key ]] && return
    run_tidy "$unit" || return 1
    touch "$passed/$key"
}
export -f tidy run_tidy

status=0
matching '\.(h|cpp|cu|cuh)$' | xargs -r clang-format --dry-run --Werror || status=1
matching '\.sh$|^\.ci/run$' | xargs -r shellcheck || status=1
PATH=$PWD/.lint-venv/bin:$PATH
matching '\.pyi?$' | xargs -r ruff format --check --quiet --no-cache --line-length 110 || status=1
matching '\.pyi?$' | xargs -r ruff check --quiet --no-cache --line-length 110 --select B,E,F,I,N,RUF,UP || status=1
# PyTorch is only on GPU servers, and is too large to install for its types.
mypy=(mypy --strict --ignore-missing-imports --no-error-summary)
package='^(tests/)?python/'
matching '\.py$' | { grep -Ev "$package" || true; } | xargs -r "${mypy[@]}" --cache-dir "$passed/mypy" || status=1
matching "$package.*\.pyi?$" | MYPYPATH=python xargs -r "${mypy[@]}" --cache-dir "$passed/mypy-package" \
    --python-executable .test-venv/bin/python || status=1

units=() with_using=()
for source in $(matching '\.cpp$'); do
    units+=("$(unit_of "$source")")
    # This one check sees only the file that it is given, so it passes over joined sources.
    if [[ ${units[-1]} != "$PWD/$source" ]] && grep -qE '^ *using [a-z_]+::' "$source"; then
        with_using+=("$source")
    fi
done
# in_parallel COMMAND FILE...
in_parallel() { printf '%s\n' "${@:2}" | sort -u | xargs -r -n1 -P"${JOBS:-$(nproc)}" bash -c "$1 \"\$1\"" _; }
in_parallel "run_tidy --checks='-*,misc-unused-using-decls'" "${with_using[@]}" || status=1
in_parallel tidy "${units[@]}" || status=1
exit $status
