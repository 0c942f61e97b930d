#!/bin/bash
# Fuzzes one target for some seconds of CPU time, on a corpus that lasts from run to run, and prints
# a line about it. Usage: run.sh DIRECTORY SECONDS TARGET
set -eu
build=$(realpath "$1") seconds=$2 target=$3 dictionary=$(realpath "$(dirname "$0")/words.dict")
log=$build/logs/$target corpus=$build/corpus/$target result=clean status=0
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-halt_on_error=1:print_stacktrace=1}
export ASAN_OPTIONS=${ASAN_OPTIONS:-malloc_context_size=4:quarantine_size_mb=32}

# The headers of a trace.dat alone take two pages. libtracecmd asks for any amount of memory that
# they state, and copes when it gets none.
max_len=8192
[[ $target != trace-dat ]] || max_len=20480 ASAN_OPTIONS+=:allocator_may_return_null=1

mkdir -p "$build/logs" "$build/finds" "$corpus"
# The sanitizers write the report of a forked child to the current directory. A crash of the child
# that runs libtracecmd leaves a find too, but only a failure of the tool itself fails the target.
# With so many edges, the entropic schedule would spend most of the time on its own accounts.
cd "$build/logs"
FUZZ_TARGET=$target FUZZ_SECONDS=$seconds command time -f 'cpu: %U %S' \
    "$build/fuzzer" "$corpus" "$build/seeds" -dict="$dictionary" -max_len="$max_len" \
    -entropic=0 -timeout=600 -report_slow_units=600 \
    -rss_limit_mb=1500 -malloc_limit_mb=512 -close_fd_mask=2 \
    -print_final_stats=1 -artifact_prefix="$build/finds/$target-" >"$log" 2>&1 || status=1
((status == 0)) || result="FAILED, see $log"
awk -v target="$target" -v result="$result" '
    $3 == "cov:" { edges = $4 }
    $1 == "stat::number_of_executed_units:" { runs = $2 }
    $1 == "cpu:" { cpu = $2 + $3 }
    END { printf "%-12s %9d runs %6d CPU s %6d edges  %s\n", target, runs, cpu, edges, result }
' "$log"
exit "$status"
