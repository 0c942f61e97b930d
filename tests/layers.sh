#!/usr/bin/env bash
# Checks the given files against the layering: includes run one way, also within a folder, and only
# cmd/ prints or exits.
set -euo pipefail

# The folders of libtrace that each may include, besides itself.
declare -A may_include=(
    [include]=''
    [runtime]=''
    [base]=''
    [model]='base'
    [stream]='base model'
    [symbols]='base model stream'
    [import]='base model stream symbols'
    [sort]='base model stream symbols'
    [analysis]='base model stream symbols'
    [export]='base model stream symbols'
    [report]='base model stream analysis'
    [sql]='base model stream report'
    [collect]='base model stream symbols import sort analysis export runtime'
    [chain]='base model stream symbols import sort analysis export collect'
)

calls='v?printf|puts|putchar|perror|error|v?(err|warn)x?|exit|quick_exit|_[eE]xit'
prints_or_exits="(^|[^[:alnum:]_.>(])($calls)\(|[(,] *std(out|err) *[,)]|(printf|write)\(STD(OUT|ERR)_FILENO"

# Code that runs where no tool's main() is there to return to.
declare -A runs_outside_a_tool=(
    [libtrace/collect/command.c]='a forked child ends if its exec fails'
    [libtrace/collect/forwarder.c]='a forked child ends when the recorder does'
    [libtrace/import/ftrace/dat_child.c]='a forked child ends when it has converted its file'
    [libtrace/runtime/launch.c]='a traced program starts its own recorder, or says why it cannot'
)

check_includes() {
    local file=$1 layer=$2 line header
    while IFS=: read -r line header; do
        [[ " $layer ${may_include[$layer]} " == *" ${header%%/*} "* ]] ||
            echo "$file:$line: $layer/ may not include $header"
    done < <(grep -n '^# *include *".*/' "$file" | sed 's/#.*"\(.*\)".*/\1/')
}

# Strings and comments are blanked first: SQL has a printf() too.
check_calls() {
    local file=$1
    [[ -v runs_outside_a_tool[$file] ]] && return
    sed -E 's/"([^"\\]|\\.)*"/""/g; s|/\*.*||; s|^\s*\* .*||' "$file" |
        awk -v file="$file" -v pattern="${prints_or_exits//\\/\\\\}" \
            '$0 ~ pattern { print file ":" NR ": only cmd/ prints or exits" }'
}

check_file() {
    local file=$1 layer
    IFS=/ read -r _ layer _ <<<"$file"
    if [[ -v may_include[$layer] ]]; then
        check_includes "$file" "$layer"
        check_calls "$file"
    else
        echo "$file: $0 does not know the layer $layer/"
    fi
}

# A .c file counts with its header. A cycle may pass through any file, so this reads them all.
check_cycles() {
    grep -rHE --include='*.[ch]' '^# *include *".*\.h"' libtrace cmd |
        sed -E 's|^[^/]*/([^:]*)\.[ch]:[^"]*"([^"]*)\.h".*|\1 \2|' |
        { LC_ALL=C tsort >/dev/null || true; } 2>&1 |
        sed -E 's/.*contains a loop.*/these include each other in a cycle:/; s/^tsort: /    /'
}

faults=$(
    for file; do check_file "$file"; done
    check_cycles
)
[[ -z $faults ]] || {
    echo "$faults" >&2
    exit 1
}
