#!/usr/bin/env bash
# small-libvips.sh FOLDER
# Builds the system's version of libvips with the common formats alone, and leaves its library in FOLDER/lib.
# It stands in for the system's own in the bundle, since that needs some 50 MB of other libraries.
# Nothing is done if FOLDER already holds that version.
set -euo pipefail
# shellcheck source=installer/small-library.sh
. "$(dirname "$0")/small-library.sh" "$1" vips libvips-dev

{
    meson setup "$work/build" --buildtype=plain -Dc_args=-O1 -Dcpp_args=-O1 -Dauto_features=disabled \
        -D{deprecated,examples,cplusplus,introspection,ppm,analyze}=false \
        -D{exif,openjpeg,png,tiff,webp,zlib}=enabled &&
        meson compile -C "$work/build" -j "${JOBS:-$(nproc)}" libvips/vips:shared_library &&
        mkdir -p "$work/made/lib" &&
        cp -L "$work/build/libvips/libvips.so.42" "$work/made/lib/"
} >"$work/log" 2>&1 || fail_with_log
keep_libraries
