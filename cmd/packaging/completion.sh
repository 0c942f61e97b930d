#!/usr/bin/env bash
# Turns a tool's --help, which is printed from its option table, into a completion for a shell.
# Usage: TOOL --help | completion.sh bash|zsh|fish
# shellcheck disable=SC2016 # the dollars in single quotes are for the shell that we write for
set -euo pipefail

tool='' runs_command=false
names=() letters=() values=() helps=()

read_help() {
    local line option='^  (-(.),|   ) --([a-z0-9-]+)( [^ ]+|\[=[^ ]+)? *(.*)$'

    read -r _ tool line
    [[ $line == *COMMAND* ]] && runs_command=true
    while IFS= read -r line && [[ $line != Examples: ]]; do
        if [[ $line =~ $option ]]; then
            letters+=("${BASH_REMATCH[2]}")
            names+=("${BASH_REMATCH[3]}")
            values+=("${BASH_REMATCH[4]# }")
            helps+=("${BASH_REMATCH[5]}")
        elif ((${#names[@]} > 0)) && [[ -z ${helps[-1]} ]]; then
            read -r 'helps[-1]' <<<"$line" # a long option has its help on the next line
        fi
    done
    ((${#names[@]} > 0))
}

# What follows option number $1: nothing, optional, file, directory or text.
kind_of() {
    case ${values[$1]} in
    '') echo nothing ;;
    \[*) echo optional ;;
    FILE*) echo file ;;
    DIR) echo directory ;;
    *) echo text ;;
    esac
}

# The spellings of the options of one kind, as a pattern for case.
pattern_of() {
    local i pattern=''
    for i in "${!names[@]}"; do
        [[ $(kind_of "$i") != "$1" ]] || pattern+="|--${names[i]}${letters[i]:+|-${letters[i]}}"
    done
    echo "${pattern#|}"
}

write_bash() {
    local function=_${tool//-/_} kind pattern
    local -A action=([file]='_filedir; ' [directory]='_filedir -d; ' [text]='')

    echo "$function() {"
    echo '    local cur prev words cword split i'
    echo '    _init_completion -s || return'
    if $runs_command; then
        echo '    for ((i = 1; i < COMP_CWORD; i++)); do'
        echo '        [[ ${COMP_WORDS[i]} == -- ]] && { _command_offset $((i + 1)); return; }'
        echo '    done'
    fi
    echo '    case $prev in'
    for kind in file directory text; do
        pattern=$(pattern_of $kind)
        [[ -z $pattern ]] || echo "    $pattern) ${action[$kind]}return ;;"
    done
    echo '    esac'
    echo '    $split && return'
    echo '    if [[ $cur == -* ]]; then'
    echo "        mapfile -t COMPREPLY < <(compgen -W '${names[*]/#/--}' -- \"\$cur\")"
    echo '    else'
    if $runs_command; then
        echo '        _command_offset "$COMP_CWORD"'
    else
        echo '        _filedir'
    fi
    echo '    fi'
    echo '}'
    echo "complete -F $function $tool"
}

write_zsh() {
    local i help kind spec
    local -A long=([optional]='=-' [file]='=' [directory]='=' [text]='=' [nothing]='')
    local -A short=([optional]='-' [file]='+' [directory]='+' [text]='+' [nothing]='')
    local -A action=([optional]=' ' [file]=_files [directory]='_files -/' [text]=' ')

    printf '#compdef %s\n_arguments -s -S \\\n' "$tool"
    for i in "${!names[@]}"; do
        kind=$(kind_of "$i")
        help=${helps[i]//\\/\\\\}
        spec="[${help//]/\\]}]"
        [[ $kind == optional ]] && spec+=:
        [[ $kind == nothing ]] || spec+=":${values[i]//[^A-Z|]/}:${action[$kind]}"
        spec=${spec//\'/\'\\\'\'}
        printf "    '%s' \\\\\n" "*--${names[i]}${long[$kind]}$spec"
        [[ -z ${letters[i]} ]] || printf "    '%s' \\\\\n" "*-${letters[i]}${short[$kind]}$spec"
    done
    if $runs_command; then
        echo "    '(-)1:command:_command_names -e' '*::argument:_normal'"
    else
        echo "    '*:file:_files'"
    fi
}

write_fish() {
    local i help
    local -A flags=([file]=' -rF' [directory]=" -xa '(__fish_complete_directories)'" [text]=' -x'
        [optional]='' [nothing]='')

    for i in "${!names[@]}"; do
        help=${helps[i]//\\/\\\\}
        printf "complete -c %s%s -l %s%s -d '%s'\n" "$tool" "${letters[i]:+ -s ${letters[i]}}" \
            "${names[i]}" "${flags[$(kind_of "$i")]}" "${help//\'/\\\'}"
    done
    if $runs_command; then
        echo "complete -c $tool -xa '(__fish_complete_subcommand $(pattern_of text | tr '|' ' ')" \
            "$(pattern_of file | tr '|' ' '))'"
    fi
}

read_help
"write_${1:?usage: TOOL --help | completion.sh bash|zsh|fish}"
