#!/usr/bin/env bats
# Every path that uses threads gives what one thread gives. Run it with `make test-threads`.
load ../cli/common
load ../cli/record

export TSAN_OPTIONS=halt_on_error=1

setup_file() {
    local generate=$TRACEPIPE_BUILD/tests/generate i

    export IN=$BATS_FILE_TMPDIR
    cd "$IN" || return
    "$generate-json" mixed 3000 >mixed.json
    "$generate-json" shuffled 70000 >shuffled.json
    "$generate-ftrace" 3000 >ftrace.txt
    trace-fmt -q --perfetto mixed.json -o mixed.pftrace
    trace-sort shuffled.json -o sorted.trace
    for i in {1..300}; do
        printf 'app 1 %d.0: 1 cycles:\n\t10 f%d (a)\n\t20 main (a)\n\n' "$i" $((i % 7)) >>perf.txt
        echo "main;f$((i % 7));g$i $i" >>stacks.folded
    done
    trace-stat --json stacks.folded -o saved.json
    awk 'BEGIN { print "# ninja log v5"; for (i = 0; i < 900; i++) print i "\t" i + 9 "\t0\to" i "\t" i }' >ninja.log
    mkdir many
    for i in {1..12}; do
        "$generate-json" mixed 40 >"many/$i.json"
        cp stacks.folded "many/$i.folded"
        printf '%s\n' "mmap 0 7 0x5000 0x1000 0 $generate-json" 'sample 10 7 7 0x5110' |
            "$generate-perf-data" >"many/$i.data"
    done
}

same() {
    "$@" -q -j1 >one
    "$@" -q -j4 >four
    cmp one four
}

@test "readers" {
    for input in mixed.json ftrace.txt perf.txt stacks.folded mixed.pftrace sorted.trace many \
        saved.json ninja.log; do
        same trace-slice "$IN/$input"
    done
}

@test "the sorter, in memory and spilled" {
    same trace-sort "$IN/shuffled.json"
    same trace-sort --memory 256K "$IN/shuffled.json" "$IN/mixed.json"
}

@test "outputs" {
    for format in --csv --json --jsonl --perfetto --folded --html; do
        same trace-fmt "$format" "$IN/mixed.json"
    done
    trace-fmt -j4 --json "$IN/sorted.trace" -o out.json.zst
    zstd -dc out.json.zst | expect_same trace-fmt -j1 --json "$IN/sorted.trace"
}

@test "analyses" {
    for input in mixed.json many; do
        same trace-callgraph "$IN/$input"
        same trace-stat "$IN/$input"
        same trace-stat --paths "$IN/$input"
        same trace-stat --busy "$IN/$input"
        same trace-filter --subtree n1 "$IN/$input"
        same trace-filter --during n1 "$IN/$input"
        same trace-sql 'select name, sum(dur) from slice group by 1' "$IN/$input"
    done
    same trace-diff "$IN/mixed.json" "$IN/mixed.pftrace"
}

@test "a failure in mid-run stops the workers" {
    run -2 trace-fmt -j4 --json "$IN/shuffled.json" -o /dev/full
    { head -n 2000 "$IN/mixed.json" && printf '{"args":%02000d' 0 | tr 0 '['; } >deep
    run -2 trace-stat -j4 "$IN/many" deep "$IN/many"
}

@test "the runtime in a threaded program, and its recorder" {
    build clang server -pthread "$ROOT/examples/client-server.c"
    trace-record -o trace -- ./server
    trace-fmt --fields tid trace | sort -u >threads
    [ "$(wc -l <threads)" -gt 1 ]
}
