#!/bin/sh
# The latency report of client-server.c: where a request's time goes inside the server, and how
# long the client waits for each.
# Usage: latency.sh PROGRAM [REQUESTS]    PROGRAM is client-server.c, built as it says
set -eu
trace=$(mktemp)
trap 'rm -f "$trace"' EXIT
trace-record -o "$trace" -- "${1:?usage: latency.sh PROGRAM [REQUESTS]}" "${2:-200}"

printf '\nThe steps of handling a request, as p50/p90/p99\n'
trace-filter --subtree handle "$trace" | trace-stat --paths
printf '\nFrom a request to its reply, as the client sees it\n'
trace-filter --name request "$trace" | trace-stat --histogram
