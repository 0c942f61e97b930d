#!/bin/sh
# From a program to a flame graph: writes flame.html and flame.svg into the current directory.
#
#     examples/flame.sh            times every call, and needs nothing of the kernel
#     examples/flame.sh --sample   samples the CPU instead, which hardly slows the program
set -eu
source=$(dirname "$0")/word-count.c
build=$(dirname "$(command -v trace-record)")/..

if [ "${1:-}" = --sample ]; then
    # Debug information shows the functions that were inlined.
    ${CC:-cc} -O2 -g -o word-count "$source"
    trace-record --sample -- ./word-count 500 | trace-callgraph -o word-count.tree
else
    ${CC:-cc} -O2 -finstrument-functions -o word-count "$source" -L"$build" -ltracepipe
    trace-record -- ./word-count | trace-callgraph -o word-count.tree
fi

trace-fmt --html word-count.tree -o flame.html
trace-fmt --svg word-count.tree -o flame.svg
trace-stat --sort self -n 5 word-count.tree
echo "Open $PWD/flame.html in a browser."
