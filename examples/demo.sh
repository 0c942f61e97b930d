#!/bin/sh
# What `make demo` runs: builds the client and server, records them, and pipes the trace on.
set -eu
examples=$(dirname "$0")
build=$(dirname "$(command -v trace-record)")/..
${CC:-cc} -O2 -I"$examples/../libtrace/include" -o "$build/client-server" \
    "$examples/client-server.c" -L"$build" -ltracepipe
cd "$build"

show() {
    printf '\n$ %s\n' "$1"
    sh -ec "$1"
}

show 'trace-record -- ./client-server 200 | trace-sort | trace-slice | trace-fmt --json -o demo.json'
show 'trace-fmt --header --relative --fields ts,dur,thread,depth,name,args demo.json | head'
show 'trace-stat demo.json'
show 'trace-fmt --tree demo.json'
printf '\nOpen %s/demo.json in a trace viewer to see the timeline.\n' "$PWD"
