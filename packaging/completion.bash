# shellcheck shell=bash
# Completes Bandsaw's commands, views, options and their values, which it reads from --help.
# Where nothing else fits, the shell completes file names.

# The names that a help text lists, each with a description.
_bandsaw_listed() {
    sed -nE 's/^  ([a-z][a-z0-9-]*)  .*/\1/p'
}

# The words of each `one|two` in a text.
_bandsaw_alternatives() {
    grep -oE '[a-z]+(\|[a-z]+)+' | tr '|' ' '
}

# _bandsaw_values OPTION HELP: the description may be `one, two or three`, or point to a list above.
_bandsaw_values() {
    local description
    description=$(sed -nE "s/^  (-., )?$1=[^ ]+ +//p" <<<"$2" | sed -E 's/ \([^)]*\)//g; s/.*: //')
    if [[ $description =~ ^([a-z0-9-]+, )*[a-z0-9-]+,?\ or\ [a-z0-9-]+$ ]]; then
        sed -E 's/,| or / /g' <<<"$description"
    elif [[ $description == *above* ]]; then
        _bandsaw_listed <<<"$2"
    else
        grep -oE -- " $1[= ][^ ]+" <<<"$2" | _bandsaw_alternatives
    fi
}

_bandsaw() {
    local bandsaw=${1/#\~/$HOME} current=${2#=} previous=$3 command=record commands help words=
    commands=$("$bandsaw" --help | _bandsaw_listed)
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=${COMP_WORDS[1]}
    fi
    help=$("$bandsaw" "$command" --help)
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        : # The rest belongs to the profiled program.
    elif [[ $current == -* ]]; then
        words=$(sed -nE 's/^  (-., )?(--[[:alnum:]-]+).*/\2/p' <<<"$help")
    elif [[ $previous =~ ^--[[:alnum:]-]+$ ]]; then
        words=$(_bandsaw_values "$previous" "$help")
    elif ((COMP_CWORD == 1)); then
        words=$commands
    elif [[ $previous == report || $previous == diff ]]; then
        words=$("$bandsaw" report --help | _bandsaw_listed)
    elif [[ $previous == control ]]; then
        words=$(_bandsaw_listed <<<"$help" && _bandsaw_alternatives <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current" | sort -u)
}

complete -o bashdefault -o default -F _bandsaw bandsaw
