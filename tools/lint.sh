#!/usr/bin/env bash
# Checks formatting and runs clang-tidy, shellcheck, ruff and mypy, on the named files or on all of them.
# Needs a finished build in build/. A source that passed is skipped until it, a header it includes or the
# settings change. clang-tidy cannot parse CUDA 13, so .cu files hold only kernels and launches; their
# per-thread logic is in headers that it sees through the tests.
set -euo pipefail
cd "$(dirname "$0")/.."

if (($#)); then
    mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@")
else
    mapfile -t files < <(git ls-files --cached --others --exclude-standard)
fi
matching() { printf '%s\n' "${files[@]}" | grep -E "$1" || true; }

export passed="${XDG_CACHE_HOME:-$HOME/.cache}/framerace-lint"
mkdir -p "$passed"

# shellcheck disable=SC2317 # Called through xargs.
tidy() {
    local source=$1 object key
    object=$(grep -F -- "-c $PWD/$source\"" build/compile_commands.json | grep -oP -m1 -- '-o \K\S+' || true)
    if [[ -z $object ]]; then
        # Not part of this configuration: clang-tidy borrows the flags of a neighbour.
        clang-tidy --quiet -p build --extra-arg=-Wno-unknown-warning-option "$source" 2>/dev/null
        return
    fi
    key=$({
        clang-tidy --version
        cat .clang-tidy "$source"
        ninja -C build -t deps "$object" | tail -n +2 | grep -v -e '^ */usr/' -e '\.moc$' | (cd build && xargs -r cat)
    } | sha256sum | cut -d' ' -f1)
    [[ -e $passed/$key ]] && return
    clang-tidy --quiet -p build --extra-arg=-Wno-unknown-warning-option "$source" 2>/dev/null || return 1
    touch "$passed/$key"
}
export -f tidy

status=0
matching '\.(h|cpp|cu|cuh)$' | xargs -r clang-format --dry-run --Werror || status=1
matching '\.sh$|^\.ci/run$' | xargs -r shellcheck || status=1
PATH=$PWD/.lint-venv/bin:$PATH
matching '\.py$' | xargs -r ruff format --check --quiet --no-cache --line-length 110 || status=1
matching '\.py$' | xargs -r ruff check --quiet --no-cache --line-length 110 --select B,E,F,I,N,RUF,UP || status=1
# PyTorch is only on GPU servers, and is too large to install for its types.
matching '\.py$' | xargs -r mypy --strict --ignore-missing-imports --no-error-summary --cache-dir "$passed/mypy" || status=1
# shellcheck disable=SC2016 # $1 belongs to the inner shell.
matching '\.cpp$' | xargs -r -n1 -P"${JOBS:-$(nproc)}" bash -c 'tidy "$1"' _ || status=1
exit $status
