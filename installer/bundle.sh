#!/usr/bin/env bash
# bundle.sh BUILD_DIR QT_PLUGIN_DIR OUTPUT.tar.xz [SUITE...]
# Packs the program for a server with no Qt, OpenCV or fonts. The C and C++ run-time libraries stay out, since
# the GPU driver needs the host's own.
set -euo pipefail
build=$1 qt_plugins=$2 output=$3
shift 3
source_dir=$(dirname "$(readlink -f "$0")")/..

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/framerace
plugins=$root/lib/framerace/qt-plugins
licences=$root/share/doc/licences
mkdir -p "$plugins"/{platforms,imageformats} "$licences"

for component in program video; do
    cmake --install "$build" --prefix "$stage/installed" --component $component --strip >/dev/null
done
cp -rL "$stage/installed/." "$root/"
cp "$source_dir/LICENSE" "$root/"
install -Dm644 -t "$root/share/framerace/fonts" /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold,Mono}.ttf \
    "$source_dir/installer/fonts.conf"
cp "$qt_plugins"/platforms/libq{offscreen,xcb}.so "$plugins/platforms/"
cp "$qt_plugins"/imageformats/libq{jpeg,gif,tiff,webp}.so "$plugins/imageformats/"
for suite in "$@"; do
    install -Ds -t "$root/tests" "$build/tests/$suite"
    printf '[Paths]\nPlugins = ../lib/framerace/qt-plugins\n' >"$root/tests/qt.conf"
done

# OpenCV links BLAS for functions that we never call. Take the small reference one, whichever the system prefers.
system=/usr/lib/$(g++ -print-multiarch)
"$source_dir/installer/small-libvips.sh" "$build/small-libvips"
smaller=$system/blas:$system/lapack:$build/small-libvips/lib
packages=(fonts-dejavu-core opencv-data libvips-dev)
if [[ -e $root/lib/framerace/libframerace_video.so ]]; then
    "$source_dir/installer/small-ffmpeg.sh" "$build/small-ffmpeg"
    smaller+=:$build/small-ffmpeg/lib
    packages+=(libavcodec-dev)
fi

mapfile -t programs < <(find "$root" -path "$root/share" -prune -o -type f \( -name '*.so' -o -perm -u+x \) -print)
mapfile -t libraries < <(LD_LIBRARY_PATH=$smaller ldd "${programs[@]}" |
    awk '/=> \// { print $3 }' | sort -u | grep -Ev '/lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s)\.so')
cp -L "${libraries[@]}" "$root/lib/"

for file in "${programs[@]}" "$root"/lib/*.so*; do
    patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to="$(dirname "$file")" "$root/lib")" "$file"
done

# Each library travels with its licence. dpkg knows some files by their path without /usr.
{
    realpath "${libraries[@]}" | sed 'p; s|^/usr||' | xargs dpkg-query -S 2>/dev/null || true
    printf '%s\n' "${packages[@]}"
} | cut -d: -f1 | sort -u | while read -r package; do
    if [[ -e /usr/share/doc/$package/copyright ]]; then
        cp -L "/usr/share/doc/$package/copyright" "$licences/$package.txt"
    fi
done

mkdir -p "$(dirname "$output")"
tar -C "$stage" --owner=0 --group=0 --sort=name -c framerace | xz -T1 --x86 --lzma2=preset=6,dict=192MiB,nice=273 >"$stage/packed"
mv "$stage/packed" "$output"
du -h --si "$output"
