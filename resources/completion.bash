# Bash completion for framerace. The program itself says what fits.
# shellcheck shell=bash

_framerace() {
    # shellcheck disable=SC2034 # _init_completion sets them all.
    local cur prev words cword answer
    _init_completion -n =: || return
    mapfile -t answer < <("${words[0]/#\~/$HOME}" --complete "${words[@]:1:cword}" 2>/dev/null)
    [[ $cur == --*=* ]] && cur=${cur#*=}

    COMPREPLY=("${answer[@]:1}")
    __ltrim_colon_completions "$cur"
    [[ ${answer[0]-} == files ]] && _filedir
    [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace
    return 0
}
complete -F _framerace framerace
