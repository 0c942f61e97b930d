#!/bin/sh
# A script whose steps nest. Inside a recording, each trace-record adds a slice to it:
#
#     trace-record -- examples/steps.sh | trace-fmt --tree
set -eu

step() {
    name=$1
    shift
    trace-record --name "$name" -- "$@"
}

case ${1:-all} in
all)
    step prepare sleep 0.01
    step build "$0" build
    step check false || echo "the check failed, as its args.exit shows"
    ;;
build)
    step compile sleep 0.02
    step link sleep 0.01
    ;;
esac
