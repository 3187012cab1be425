#!/usr/bin/env bash
# check_wheel.sh BUILD_DIR
# Packs the sdist, lets pip build and install it, and tries the result outside the checkout. The build has the
# layout and settings of BUILD_DIR, so ccache has the kernels if CCACHE_BASEDIR was set for that one.
# It downloads nothing: the build tools are those of .test-venv, whose versions are fixed.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
python=$root/.test-venv/bin/python
werror=$(sed -n 's/^FRAMERACE_WERROR:BOOL=//p' "$1/CMakeCache.txt")
compiler=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$1/CMakeCache.txt")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$python" -m build --quiet --sdist --no-isolation --outdir . "$root" >/dev/null
mkdir source
tar -xf framerace-*.tar.gz -C source --strip-components 1
CCACHE_BASEDIR=$work/source CXX=$compiler "$python" -m pip install --quiet --disable-pip-version-check \
    --no-build-isolation --no-index --no-deps --target site \
    --config-settings build-dir=build --config-settings "cmake.define.FRAMERACE_WERROR=$werror" ./source
rm -r source

for file in py.typed _native.pyi; do
    [[ -e site/framerace/$file ]] || { echo "FAIL wheel: it lacks $file" >&2 && exit 1; }
done
if ldd site/framerace/_native*.so | grep -E 'Qt|opencv|libcuda'; then
    echo "FAIL wheel: it needs a library that it should not" >&2
    exit 1
fi
PYTHONPATH=site "$python" -B -m pytest -q "$root/tests/python" -m 'not gpu' -k 'opencv or stock or libsvm'
echo "PASS wheel"
