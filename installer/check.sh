#!/usr/bin/env bash
# check.sh BUILD_DIR CHECK...
# Tries each way of installing as a user would, with the checkout and the build tree hidden.
#   prefix      cmake --install, then the program and a project that uses find_package
#   deb         packs the Debian package, and runs the program in it
#   bundle      packs the bundle, and runs it with the host's Qt plugins, fonts and cascades hidden too
#   subproject  configures a project that takes the last commit through FetchContent
#   fetch       the same, then builds and runs it, which takes minutes
set -euo pipefail
if (($# < 2)); then
    sed -n '2,/^set/s/^# //p' "$0" >&2
    exit 2
fi
root=$(dirname "$(dirname "$(readlink -f "$0")")")
build=$(readlink -f "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/installer/consumer" .
cascade=$(readlink -f "$build/share/framerace/cascades/haarcascade_frontalface_default.xml")
hidden=("$build" "$root")

fail() {
    echo "FAIL $check: $*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    "$@" >log 2>&1 || { cat log >&2 && fail "$*"; }
}

if unshare --map-root-user --mount true 2>/dev/null; then
    outside() {
        # shellcheck disable=SC2016 # The variables belong to the inner shell.
        unshare --map-root-user --mount bash -ec '
            while [[ $1 != -- ]]; do
                [[ ! -d $1 ]] || mount -t tmpfs none "$1"
                shift
            done
            exec "${@:2}"' _ "${hidden[@]}" -- "$@"
    }
else
    echo "SKIP hiding folders: this system allows no mount namespace" >&2
    outside() { "$@"; }
fi

# expect PATTERN ARGUMENT...: the program prints a match, and no message.
expect() {
    outside env -i HOME="$work" ${PATH_FOR_PROGRAM:+PATH="$PATH_FOR_PROGRAM"} "$program" "${@:2}" >out 2>err || fail "framerace ${*:2}: $(cat err)"
    [[ ! -s err ]] || fail "framerace ${*:2} said: $(cat err)"
    [[ -z $1 ]] || grep -qE -- "$1" out || fail "framerace ${*:2} printed no '$1'"
}

try_program() {
    local program=$1/bin/framerace
    expect '^  canny-filter-sizes ' list
    expect '"edge_pixels":[1-9]' run canny-filter-sizes sample:camera --size 320x240 --json -o edges.jpg
    expect '"edge_pixels"' run canny edges.jpg --json -o edges.tiff
    expect '"edge_pixels"' run canny edges.tiff --json -o edges.webp
    expect '"edge_pixels"' run canny edges.webp --json
    expect '"boxes":\[\{' run cascade sample:astronaut --cascade lbpcascade_frontalface --json
    expect '"labels"' run knn sample:digits --json
    rm -rf mine
    # templates_test builds every template, so it is enough that all are here and that one builds.
    quietly diff -r "$root/resources/templates" "$1/share/framerace/templates"
    expect 'reference.cpp' new mine --from cube
    PATH_FOR_PROGRAM=$PATH expect '^  threads +identical' verify mine
    ! command -v nvcc >/dev/null || grep -q '^wide.cu compiles for sm_' out || fail "a template's kernel does not compile"
    expect '' chart "$1/share/framerace/results/recorded-canny-sizes.json" -o chart.png -o chart.pdf
    grep -qa /FontFile chart.pdf || fail "the chart has no font"
    gzip -dc "$1/share/man/man1/framerace.1.gz" >out
    grep -qF 'filter\-size' out || fail "the man page lacks the parameters"
    desktop-file-validate "$1/share/applications/framerace.desktop"
    if [[ -e $1/lib/framerace/libframerace_video.so ]]; then
        for clip in clip.{avi,mp4}; do
            expect '' run canny sample:camera -o "$clip"
            expect '"edge_pixels"' run canny "$clip" --json
        done
    fi
}

configure_consumer() {
    rm -rf made
    quietly "$@" -S consumer -B made -G Ninja -D CMAKE_EXPORT_COMPILE_COMMANDS=ON \
        -D CMAKE_DISABLE_FIND_PACKAGE_Qt6=ON --no-warn-unused-cli
    ! grep -E -- '"command".* -(W|f|O).*/consumer\.cpp' made/compile_commands.json || fail "our flags leak"
    ctest --test-dir made --show-only >out
    grep -q 'Total Tests: 0' out || fail "our tests leak"
}

run_consumer() {
    quietly outside cmake --build made --parallel "$(nproc)"
    quietly outside made/consumer "$cascade"
    ! ldd made/consumer | grep -E 'Qt|opencv' || fail "the library needs Qt or OpenCV"
}

check_prefix() {
    quietly cmake --install "$build" --prefix first
    mv first moved
    try_program "$work/moved"
    local page link
    for page in moved/share/doc/framerace/{.,docs}/*.md; do
        while read -r link; do
            [[ -e $(dirname "$page")/$link ]] || fail "$page has a dead link to $link"
        done < <(grep -oP '\]\(\K[^):#]+(?=[)#])' "$page")
    done
    configure_consumer outside cmake -D CMAKE_PREFIX_PATH="$work/moved"
    run_consumer
}

check_subproject() {
    configure_consumer cmake -D FRAMERACE_URL="file://$root" -D FRAMERACE_COMMIT="$(git -C "$root" rev-parse HEAD)"
}

check_fetch() {
    check_subproject
    run_consumer
}

# pack TARGET PATTERN: builds the target, and sets `package` to its file.
pack() {
    touch started
    quietly cmake --build "$build" --target "$1"
    package=$(find "$root/dist" -maxdepth 1 -name "$2" -newer started)
    du -h --si "$package"
}

check_deb() {
    pack deb '*.deb'
    dpkg-deb --field "$package" Depends | tee out
    for needed in libqt6widgets6 libopencv-objdetect libhwy qt6-image-formats-plugins opencv-data; do
        grep -q "$needed" out || fail "the package does not depend on $needed"
    done
    dpkg-deb --extract "$package" unpacked
    for file in icons/hicolor/scalable/apps/framerace.svg bash-completion/completions/framerace; do
        [[ -s unpacked/usr/share/$file ]] || fail "the package lacks $file"
    done
    ln -s "$(dirname "$(dirname "$cascade")")" unpacked/usr/share/opencv4
    try_program "$work/unpacked/usr"
}

check_bundle() {
    pack bundle '*.tar.xz'
    tar -xf "$package"
    local video
    video=$(cat framerace/lib/lib{av,sw,x264,dav1d}* | xz --x86 --lzma2 | wc -c)
    echo "The libraries for video take $video bytes of it."
    (($(stat -c %s "$package") - video <= 45000000)) || fail "the bundle is larger than 45 MB without video"
    find framerace/bin framerace/lib -type f -exec ldd {} + | grep -e '=>' | grep -v "=> $work/" >out || true
    ! grep -Ev 'lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s)\.so' out || fail "the bundle needs the host's libraries"
    local hidden=("${hidden[@]}" /etc/fonts /usr/share/{fonts,fontconfig,opencv4} /usr/lib/*/qt6)
    [[ -e framerace/lib/framerace/libframerace_video.so ]] || fail "the bundle lacks the video module"
    try_program "$work/framerace"
}

for check in "$@"; do
    declare -F "check_$check" >/dev/null || fail "there is no such check"
    "check_$check"
    echo "PASS $check"
done
