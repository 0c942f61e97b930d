#!/usr/bin/env bats
# Calls of the system that fail, one after the other. `make test` tries a sample of the
# allocations and calls; `make test-slow` tries all, and on more inputs and outputs.
# bats file_tags=native
load common
load causes
load ../faults/sweeps

EVERY='alloc read write file signal'

@test "the tools that write the stream leave no end marker after a fault" {
    faults "$EVERY" trace-slice "$IN/array.json"
    faults 'read write file thread' trace-sort -j 4 --memory 16K "$MANY"
    ((!SAMPLED)) || return 0
    faults "$EVERY" trace-sort -j 1 --memory 16K "$MANY" -o out/sorted.zst
    faults "$EVERY" trace-slice --totals "$IN/sliced.trace" "$IN/kernel.ftrace"
    faults "$EVERY" trace-filter --during '*read*' "$IN/array.json"
    INPUT=$IN/kernel.ftrace faults "$EVERY" trace-filter --since -100us --clip
}

@test "a fault inside libelf or the demangler changes no name untold" {
    faults 'alloc file' trace-callgraph "$IN/compressed.data"
    ((!SAMPLED)) || return 0
    faults "$EVERY" trace-callgraph --simplify --invert "$IN/array.json"
}

@test "a lack of memory is never taken for a name that does not match" {
    faults alloc trace-stat --rename '(l+)o[a-z]+.*é=\1' "$IN/array.json"
}

@test "every reader survives its faults" {
    ((!SAMPLED)) || skip "in make test-slow"
    for file in "$IN"/*.*; do
        faults 'alloc read' trace-fmt --raw "$file"
    done
    faults 'alloc read' trace-fmt "$DATA"/shop.*
    tar -cJf files.tar.xz -C "$IN" array.json stacks.folded
    # libarchive itself may crash when it has no memory.
    faults 'read write file signal' trace-fmt -j 1 files.tar.xz
    gzip <"$IN/file.data" >data.gz
    zstd <"$IN/array.json" >json.zst
    faults "$EVERY" trace-fmt data.gz json.zst
    faults 'alloc read thread' trace-stat -j 4 data.gz json.zst "$MANY"
    mkdir folder
    cp "$IN"/*.json folder
    faults "$EVERY" trace-fmt -j 1 folder
}

@test "every output appears whole or not at all, also without O_TMPFILE" {
    FAULT_QUIRKS=named faults "$EVERY" trace-fmt --json "$IN/array.json" -o out/trace.json.gz
    ((!SAMPLED)) || return 0
    for format in json jsonl csv folded tree html svg pprof perfetto timeline; do
        faults "$EVERY" trace-fmt --$format "$IN/array.json" -o out/trace
    done
}

@test "the parts of a split appear together" {
    faults 'write signal' trace-fmt --split 200K "$MANY" -o out/part.json
    ((!SAMPLED)) || return 0
    faults "$EVERY" trace-fmt --split 1us "$IN/array.json" -o out/part.json
    FAULT_QUIRKS=named faults "$EVERY" trace-fmt --split 1us "$IN/array.json" -o out/part.json.gz
}

@test "tables and gates fail cleanly" {
    ((!SAMPLED)) || skip "in make test-slow"
    for option in --tsv --json --info --busy --paths --histogram --fail-if=count\>0; do
        faults "$EVERY" trace-stat "$option" "$IN/array.json"
    done
    faults "$EVERY" trace-diff --fail-over 1% "$IN/saved.statistics" "$IN/kernel.ftrace"
    faults "$EVERY" trace-diff --html "$IN/array.json" "$IN/kernel.ftrace" -o out/diff.html
}

@test "the tools that follow causes fail cleanly" {
    ((!SAMPLED)) || skip "in make test-slow"
    gpu_trace >gpu.json
    faults "$EVERY" trace-link gpu.json
    faults "$EVERY" trace-critical gpu.json "$DATA/shop.otlp.jsonl"
    faults "$EVERY" trace-filter --name '*read*' --context 1us "$IN/array.json"
    faults 'alloc write' trace-report gpu.json
}

@test "a fault inside SQLite gives no wrong answer, and no half of a database" {
    local query="select name, dur, extract_arg(arg_set_id, 'args.l[1]') from slice order by 1"
    faults 'read write file signal' trace-sql --db out/kept.db "$query" "$IN/array.json"
    trace-sql --db kept.db '' "$IN/array.json"
    faults alloc trace-sql --db kept.db "$query"
    ((!SAMPLED)) || return 0
    faults read trace-sql --db kept.db "$query"
    faults "$EVERY" trace-sql "$query" "$IN/array.json"
}

@test "SQLite's own temporary files fail cleanly" {
    ((!SAMPLED)) || skip "in make test-slow"
    "$TRACEPIPE_BUILD/tests/generate-json" shuffled 200000 | trace-sort -o large.trace
    SAMPLED=1 faults 'read write thread' trace-sql \
        'select count(distinct name || id || hex(zeroblob(90))) from (select * from slice order by dur, name limit 1e6)' large.trace
}

@test "a real cap on memory is told too" {
    [[ $SANITIZE != *sanitize* ]] || skip "a sanitizer needs all of the address space"
    run -2 bash -c 'ulimit -v 60000; yes "{\"ph\":\"i\",\"ts\":1}" | trace-sort --memory 1G -o sorted.trace'
    expect_in "$output" 'trace-sort: out of memory'
    [ ! -e sorted.trace ]
}

@test "short and interrupted reads and writes change nothing" {
    gzip <"$IN/file.data" >data.gz
    local commands=("trace-sort --memory 16K $MANY" "trace-fmt data.gz $IN/sliced.trace $IN/packets.pftrace"
        "trace-stat $IN/kernel.ftrace $IN/samples.perf" "trace-sql --db kept.db select(count(*))from(slice) $MANY")
    set -f
    for command in "${commands[@]}"; do
        $command >want
        # shellcheck disable=SC2086
        FAULT_QUIRKS=short injected $command | cmp - want
    done
}

@test "trace-record exits 125 after a fault of its own, and its trace does not pass for whole" {
    for kind in alloc write; do
        for ((at = 1; ; at += 1 + SAMPLED * at)); do
            rm -f fired run.trace
            FAULT=$kind FAULT_AT=$at FAULT_FIRED=fired run injected trace-record -o run.trace -- sh -c 'exit 7'
            [ -e fired ] || break
            if ((status == 7)); then
                trace-fmt --strict --fields args.exit run.trace | matches -x 7
            else
                ((status == 125))
                [[ $output =~ out\ of\ memory|Cannot\ allocate|No\ space ]]
                run ! trace-fmt --strict run.trace
            fi
        done
        tally $((at - 1)) "faults ($kind) in trace-record"
        ((at > 1))
    done
}
