#!/bin/sh
# Where a clang build spent its time: files, templates, template families, functions and headers.
# Usage: clang-report.sh DIR [ROWS]    after a build with -ftime-trace that wrote into DIR
set -eu
build=${1:?usage: clang-report.sh DIR [ROWS]}
rows=${2:-10}
trace=$(mktemp)
trap 'rm -f "$trace"' EXIT

# The JSON is parsed once, and only the slices that the report needs are kept.
trace-filter --name Frontend --name Backend --name InstantiateClass --name InstantiateFunction \
    --name OptFunction --name Source -o "$trace" "$build"

# section TITLE FILTER_OPTIONS STAT_OPTION...
section() {
    printf '\n%s\n' "$1"
    names=$2
    shift 2
    # shellcheck disable=SC2086 # The filter's options are words.
    trace-filter $names "$trace" | trace-stat -n "$rows" "$@"
}

templates='--name InstantiateClass --name InstantiateFunction'
section 'Parsing (Frontend) and code generation (Backend)' '--name Frontend --name Backend'
section 'Files that took longest to parse' '--name Frontend' --by input
section 'Files that took longest to generate code for' '--name Backend' --by input
section 'Templates that took longest to instantiate' "$templates" --by args.detail
section 'Template families' "$templates" --by args.detail --simplify
section 'Functions that took longest to optimise' '--name OptFunction' --by args.detail,input
section 'Function families' '--name OptFunction' --by args.detail --simplify
section 'Headers that took longest, with all that they include' '--name Source' --by args.detail
section 'Of those, the ones that source files include themselves' '--name Source --max-depth 0' \
    --by args.detail
