# bash splits a word at each colon, which would cut a test id in three, so this reads the line itself.
_tdd_complete() {
    local line=${COMP_LINE:0:COMP_POINT} words kind value
    read -ra words <<<"$line"
    [[ $line == *' ' ]] && words+=('')
    local last=$((${#words[@]} - 1))
    local typed=${words[last]}
    local kept=${typed%"${typed##*:}"}
    COMPREPLY=()
    while IFS=, read -r kind value; do
        if [[ $kind == plain ]]; then
            COMPREPLY+=("$(printf %q "${value#"$kept"}")")
            # A file's name may go on with `::`.
            [[ -f $value ]] && compopt -o nospace 2>/dev/null
        else
            compopt -o default 2>/dev/null
        fi
    done < <(COMP_WORDS="${words[*]}" COMP_CWORD=$last _TDD_COMPLETE=bash_complete "$1")
}
complete -F _tdd_complete tdd
