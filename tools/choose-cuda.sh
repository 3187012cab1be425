#!/usr/bin/env bash
# choose-cuda.sh FOLDER [fetch [VERSION]]
# Keeps a configured build folder in step with this machine's CUDA, for run.sh. Where no nvcc fits, it offers
# NVIDIA's if there is a GPU to use it on, or if `fetch` asks for it. A VERSION is fetched in any case.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
folder=$1 asked=${2:-} version=${3:-}

cached() { sed -n "s/^$1:[A-Z]*=//p" "$folder/CMakeCache.txt"; }

# All that CMake's choice depends on. It runs none of these programs, because nvidia-smi can take seconds.
machine_state() {
    local programs
    mapfile -t programs < <(type -aP nvcc nvidia-smi g++)
    stat -L -c '%n %i %s %y' "${programs[@]}" "$root/.cuda/current" \
        {"${CUDA_PATH:-}","$(cached FRAMERACE_CUDA_HOME)"}/bin/nvcc 2>/dev/null || true
    grep -hs -e Model -e '^[0-9]' /proc/driver/nvidia/gpus/*/information /sys/module/nvidia/version || true
    echo "${CUDAARCHS:-} ${CUDACXX:-} ${CUDAHOSTCXX:-}"
}

configure() {
    cmake "$folder" ${CUDAARCHS:+"-DCMAKE_CUDA_ARCHITECTURES=$CUDAARCHS"} "$@"
    machine_state >"$folder/cuda-state.txt"
}

is_older() { [[ $1 != "$2" ]] && printf '%s\n' "$1" "$2" | sort -CV; }

has_only_old_cards() {
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        awk '/^[0-9]/ { if ($1 < 7.5) old = 1; else new = 1 } END { exit !(old && !new) }'
}

# The driver's own version, or without one a version that most servers' drivers run. A driver also runs the later
# releases of its major version, so one of those is taken if the host compiler is too new for it.
fitting_version() {
    local fitting=${driver:-12.4} gcc least=12.0
    gcc=$("${CUDAHOSTCXX:-g++}" -dumpversion)
    gcc=${gcc%%.*}
    ((gcc < 13)) || least=12.4
    ((gcc < 14)) || least=12.8
    ((gcc < 15)) || least=13.0
    if is_older "$fitting" "$least" && [[ -z $driver || ${driver%.*} == "${least%.*}" ]]; then
        fitting=$least
    fi
    echo "$fitting"
}

# Without a terminal to ask on, only `fetch` counts as a yes.
agrees() {
    echo "NVIDIA's compiler for CUDA $version can be fetched from conda-forge into $root/.cuda (about 100 MB)."
    echo "It is not free software. Using it means accepting its licence: https://docs.nvidia.com/cuda/eula/"
    if [[ ! -t 0 ]]; then
        [[ $asked ]] || echo "To fetch it, run: ./run.sh cuda"
        [[ $asked ]]
        return
    fi
    local answer=
    read -r -p "Fetch it? [y/N] " answer || echo
    [[ ${answer,,} == y || ${answer,,} == yes ]] && return
    touch "$folder/cuda-declined"
    echo "Nothing was fetched. To fetch it later, run: ./run.sh cuda"
    return 1
}

# The build goes on for the CPU, unless CUDA was what the user asked for.
give_up() {
    [[ -z ${1:-} ]] || echo "$1"
    [[ -z $asked ]]
    exit
}

if [[ $version && ! $version =~ ^(1[2-9]|[2-9][0-9])\.[0-9]+$ ]]; then
    give_up "The CUDA version must be 12.0 or later, written as in: ./run.sh cuda 12.4"
fi
if [[ $asked ]]; then
    configure -DFRAMERACE_CUDA=ON
elif [[ $(machine_state) != "$(cat "$folder/cuda-state.txt" 2>/dev/null)" ]]; then
    configure
fi

why=$(cached FRAMERACE_WHY_NO_CUDA) driver=$(cached FRAMERACE_DRIVER_CUDA)
if [[ -z $why && -z $version ]]; then
    [[ -z $asked ]] || echo "Nothing needs to be fetched: the build uses $(cached CMAKE_CUDA_COMPILER)."
    exit
fi
if [[ -z $asked ]]; then
    [[ $driver && ! -e $folder/cuda-declined && $(cached FRAMERACE_CUDA) =~ ^(ON|TRUE|YES|1)$ ]] || exit 0
    ! has_only_old_cards || exit 0
fi
[[ -z $why ]] || echo "Framerace cannot be built for a GPU yet, because $why."
if [[ -z $version ]]; then
    if [[ $driver ]] && is_older "$driver" 12.0; then
        give_up "The NVIDIA driver is too old for CUDA 12; update it to release 525 or later. To build for \
another machine, name a version: ./run.sh cuda 12.4"
    fi
    version=$(fitting_version)
    [[ $asked || $(readlink "$root/.cuda/current") != "$version" ]] || exit 0 # Fetching it again would not help.
fi
agrees || give_up
"$root/tools/fetch-cuda.sh" "$version" || give_up "The compiler could not be fetched. To try again, run: ./run.sh cuda"
configure -UCMAKE_CUDA_COMPILER
why=$(cached FRAMERACE_WHY_NO_CUDA)
[[ -z $why ]] || give_up "The build is still for the CPU only, because $why."
