# shellcheck shell=bash
# . small-library.sh FOLDER SOURCE_PACKAGE DEV_PACKAGE
# The start of a script that builds a smaller version of one of the system's libraries. It ends that script if
# FOLDER/lib is up to date. Otherwise it fetches the source of the installed version and enters its folder.
folder=$(readlink -m "$1")
version=$(dpkg-query -W -f '${source:Version}' "$3")
recipe="$version $(sha256sum <"$0")"
[[ $(cat "$folder/recipe" 2>/dev/null) != "$recipe" ]] || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# The system's package sources are read as lists of source packages, without changing the system's settings.
mkdir -p sources lists/partial
for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    if grep -qsE 'debian|ubuntu' "$list"; then
        sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"sources/$(basename "$list")"
    fi
done
apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/sources"
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update || echo "Some source lists could not be fetched; trying with the others." >&2
if ! "${apt[@]}" source "$2=$version" >/dev/null; then
    echo "The source of $2 $version is not available. Upgrade $3 and try again." >&2
    exit 1
fi
echo "Building a small $2 $version, which takes a few minutes" >&2
cd "$2"-*/ || exit

# For a build that wrote its output to $work/log.
fail_with_log() {
    tail -n 30 "$work/log" >&2
    exit 1
}

# Keeps what the build installed in $work/made/lib.
keep_libraries() {
    rm -rf "${folder:?}/lib"
    mkdir -p "$folder"
    cp -a "$work/made/lib" "$folder/"
    echo "$recipe" >"$folder/recipe"
}
