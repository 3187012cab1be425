#!/usr/bin/env bash
# fetch-cuda.sh VERSION
# Installs conda-forge's packages of nvcc and the CUDA runtime, the newest up to VERSION, into .cuda/VERSION. Only
# when they work does .cuda/current, where CMake looks, come to name that folder.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
version=$1
prefix=$root/.cuda/$version
packages=("cuda-version>=12,<=$version" cuda-nvcc-impl cuda-cudart-static)

install() {
    local client
    if client=$(type -P micromamba mamba conda | head -n 1) || [[ $client ]]; then
        CONDA_PKGS_DIRS=$scratch "$client" create --yes --quiet --prefix "$prefix" \
            --override-channels --channel conda-forge "${packages[@]}"
        return
    fi
    # Rattler is the conda project's own library for installing packages, and PyPI has it.
    python3 -c 'import ensurepip' 2>/dev/null || "$root/tools/install-packages.sh" cuda
    python3 -m venv "$scratch/venv"
    "$scratch/venv/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir py-rattler==0.28.0
    "$scratch/venv/bin/python" "$root/tools/conda_install.py" "$prefix" "$scratch" "${packages[@]}"
}

if [[ ! -e $prefix/complete ]]; then
    rm -rf "$prefix"
    mkdir -p "$root/.cuda"
    scratch=$(mktemp -d "$root/.cuda/download.XXXXXX")
    trap 'rm -rf "$scratch"; [[ -e $prefix/complete ]] || rm -rf "$prefix"' EXIT
    echo "Fetching CUDA $version into $prefix"
    install
    "$prefix/bin/nvcc" --version >/dev/null
    touch "$prefix/complete"
fi
ln -sfn "$version" "$root/.cuda/current"
