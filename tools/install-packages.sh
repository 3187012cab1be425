#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing for one purpose: app, bundle, cuda, deb, test, lint or sanitize.
# CUDA itself is not among them: fetch-cuda.sh gets it, and `cuda` is what that script needs.
set -euo pipefail

packages=(
    g++ cmake ninja-build ccache pkg-config
    qt6-base-dev qt6-svg-dev qt6-qpa-plugins qt6-image-formats-plugins libgl-dev fonts-dejavu-core
    libqcustomplot-dev libqcustomplot2.1-qt6 libqscintilla2-qt6-dev
    libopencv-core-dev libopencv-imgproc-dev libopencv-objdetect-dev opencv-data
    libavformat-dev libswscale-dev libswresample-dev libffmpeg-nvenc-dev
    libtiff-dev libhwy-dev libtbb-dev libfmt-dev libcli11-dev nlohmann-json3-dev libpugixml-dev zlib1g-dev
    libopencv-ml-dev libsvm-dev libarchive-dev libdeflate-dev opencl-c-headers
    libzstd-dev libxxhash-dev openssh-client libjpeg-dev libpng-dev libexif-dev libvips-dev libyaml-dev
)
case ${1:-app} in
app) ;;
bundle) packages+=(patchelf xz-utils libblas3 liblapack3 dpkg-dev make meson nasm libx264-dev libdav1d-dev) ;;
cuda) packages=(python3-venv ca-certificates) ;;
deb) packages+=(dpkg-dev file desktop-file-utils) ;;
test) packages+=(openssh-server ffmpeg libopencv-videoio-dev ocl-icd-libopencl1 pocl-opencl-icd libsvm-tools) ;;
lint) packages+=(git clang-format clang-tidy-22 shellcheck) ;;
sanitize) packages+=(clang-22 libclang-rt-22-dev lld-22 llvm-22) ;;
*)
    echo "usage: $0 app|bundle|cuda|deb|test|lint|sanitize" >&2
    exit 2
    ;;
esac

needs_python=false
if [[ ${1:-} == lint || (${1:-} == test && ${FRAMERACE_PYTHON:-} != OFF) ]]; then
    needs_python=true
    packages+=(python3-dev python3-venv)
fi

install_debian_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed. Needed, by their Debian names: ${packages[*]}" >&2
        return
    fi

    # A package also counts if an installed one provides its name, as Ubuntu's renamed libraries do.
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | sed -n 's/^installed//p' | tr ',\n' '  ')
    missing=()
    for package in "${packages[@]}"; do
        [[ "$installed " == *" $package "* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing missing packages: ${missing[*]}" >&2
    as_root=()
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq || echo "Some package lists could not be updated; trying with the others." >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Debian 12 has no ruff, so the Python linters come from PyPI, into a folder that tools/lint.sh looks in.
install_python_linters() {
    local venv
    venv=$(dirname "$0")/../.lint-venv
    [[ -x $venv/bin/ruff && -x $venv/bin/mypy ]] && return
    echo "Installing ruff and mypy into .lint-venv" >&2
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check ruff==0.6.9 mypy==1.11.2
}

# The Python package is built and tested with this folder's interpreter, and mypy reads its types.
install_python_test_packages() {
    local root
    root=$(dirname "$0")/..
    local venv=$root/.test-venv wanted=$root/tests/python/requirements.txt
    # The import fails after the system has moved to another version of Python.
    cmp -s "$wanted" "$venv/installed.txt" && "$venv/bin/python" -c 'import nanobind' 2>/dev/null && return
    echo "Installing the packages of tests/python/requirements.txt into .test-venv" >&2
    # Debian's own interpreter comes first, because python3-dev and python3-venv belong to it.
    if ! PATH=/usr/bin:$PATH python3 -m venv --clear "$venv" ||
        ! "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$wanted"; then
        echo "That needs PyPI and Python 3.11 or later. To test without: FRAMERACE_PYTHON=OFF ./run.sh test" >&2
        exit 1
    fi
    cp "$wanted" "$venv/installed.txt"
}

install_debian_packages
if $needs_python; then
    install_python_test_packages
fi
if [[ ${1:-} == lint ]]; then
    install_python_linters
fi
