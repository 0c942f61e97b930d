#!/bin/sh
# Tells how a thread spent the time of a slice: in which states, and who ended its waits.
# Usage: why-waited.sh TRACE THREAD SLICE    (TRACE must hold sched_switch and sched_waking events)
set -eu
[ $# -eq 3 ] || { echo 'usage: why-waited.sh TRACE THREAD SLICE' >&2; exit 2; }
trace=$1 thread=$2 slice=$3

trace-filter --thread "$thread" "$trace" |
    trace-filter --during "$slice" --type state --clip |
    trace-stat --by name,args.waker_name
