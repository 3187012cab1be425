#!/bin/sh
# The client feeds this to a server's shell. It finds or installs a worker of the client's own build, and then
# becomes that worker. Lines that start with "@framerace" go to the client, which answers on standard input.
# It is one function, so that the shell has read all of it before any answer arrives.
start() {
    build=$1 own=$2
    say() { printf '\n@framerace %s\n' "$*"; }
    # Some versions of head read more than they are asked for.
    take() { dd bs=64K count="$1" iflag=count_bytes,fullblock 2>/dev/null; }
    fits() { [ "$("$1" --worker-id </dev/null)" = "$build" ]; }

    # What was printed before this byte, such as a greeting, is not the cause of a later failure.
    printf '\034' >&2

    # The client's own program serves where the server shares its files.
    if [ -x "$own" ] && fits "$own" 2>/dev/null; then
        exec "$own" --worker
    fi

    say "machine $(uname -sm)"
    read -r version || exit
    umask 077
    root=${XDG_CACHE_HOME:-$HOME/.cache}/framerace/worker
    folder=$root/programs/$version
    say "folder $root"
    if [ ! -e "$folder/complete" ]; then
        mkdir -p "$root/parts" "$folder" || exit
        # Versions share their files, so a new one needs only those that have changed.
        # The sizes show which of them have been cut short.
        say "parts $(cd "$root/parts" && stat --printf '%n:%s ' -- * 2>/dev/null)"
        while read -r size part name && [ "$size" != end ]; do
            if [ "$size" != 0 ]; then
                new=$root/parts/$part.$$
                if ! { take "$size" | gzip -d >"$new" && chmod +x "$new" && mv "$new" "$root/parts/$part"; }; then
                    # After a broken link the parts are worth keeping, but not if they have filled the disk.
                    if ! take 65536 </dev/zero >>"$new"; then
                        rm -rf "$folder"
                        find "$root/parts" -type f -links 1 -delete
                    fi
                    rm -f "$new"
                    exit 1
                fi
            fi
            mkdir -p "$folder/${name%/*}" || exit
            ln -f "$root/parts/$part" "$folder/$name" 2>/dev/null || cp "$root/parts/$part" "$folder/$name" || exit
        done
        [ "$size" = end ] && touch "$folder/complete" || exit
    fi
    touch "$folder"

    # The server's own C++ library is better for its drivers and compilers, if it is new enough.
    export FRAMERACE_SERVER_LIBRARIES="$LD_LIBRARY_PATH"
    export LD_LIBRARY_PATH="$folder/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    if ! fits "$folder/bin/framerace" 2>/dev/null; then
        LD_LIBRARY_PATH=$folder/lib/c++:$LD_LIBRARY_PATH
        # A damaged installation is made anew the next time.
        fits "$folder/bin/framerace" || { rm -f "$folder/complete"; say "unfit"; exit 1; }
    fi
    exec "$folder/bin/framerace" --worker
}
