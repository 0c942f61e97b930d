#!/bin/sh
# What `make demo` runs: records two small programs, and asks the usual questions of their traces.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$(dirname "$(command -v trace-record)")/.." && pwd)
mkdir -p "$build/demo"
cd "$build/demo"

${CC:-cc} -O2 -I"$examples/../libtrace/include" -o client-server "$examples/client-server.c" \
    -L"$build" -ltracepipe
${CC:-cc} -O2 -finstrument-functions -o word-count "$examples/word-count.c" -L"$build" -ltracepipe

# show HEADING COMMAND...
show() {
    printf '\n# %s\n' "$1"
    shift
    for command; do
        printf '$ %s\n' "$command"
        sh -ec "$command"
    done
}

show 'Record a client and two server threads, and write their nested events as Chrome JSON.' \
    'trace-record -- ./client-server 200 | trace-sort | trace-slice | trace-fmt --json -o server.json'
show 'How long does a request take?' \
    'trace-filter --name request server.json | trace-stat --histogram'
show 'Record every call of a program without macros, built with -finstrument-functions.' \
    'trace-record -o words.trace -- ./word-count' \
    'trace-stat --sort self -n 5 words.trace'
# shellcheck disable=SC2016 # the shell that show starts expands $run
show 'Give it three times the work. What changed? Five runs of each keep noise out of the answer.' \
    'mkdir -p old new' \
    'for run in 1 2 3 4 5; do trace-record -o old/$run.trace -- ./word-count 1; trace-record -o new/$run.trace -- ./word-count 3; done >/dev/null' \
    'trace-diff --runs --metric self -n 4 old new'
show 'With any trace, start here. Each section shows the pipeline that gives it.' \
    'trace-report -n 5 server.json'
show 'Draw a timeline and a flame graph. Each is one file that works offline.' \
    'trace-fmt --timeline -o timeline.html server.json' \
    'trace-fmt --html -o flame.html words.trace'

cat <<END

Open $PWD/timeline.html and flame.html beside it in a browser.
To go on: export PATH="$build/bin:\$PATH"; man -l man/tracepipe-cookbook.7
END
