# Shared by the tests of both recipes: a small fleet's traces, and a worker that gets lost.
# shellcheck source=../cli/common.bash
source "$BATS_TEST_DIRNAME/../cli/common.bash"

# Writes the traces, and the lists "whole", "damaged", "unreadable", "spans" and "ranks".
make_fleet() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir traces
    for host in 1 2 3 4 5; do
        jq -nc --argjson host $host '[range(200) | (. * 1000) as $ts
            | {name: "request", dur: (100 + (. * . * $host) % 800), $ts},
              {name: "step \(. % (2 + $host))", dur: (1 + . % 90), ts: ($ts + 5)}
            | . + {ph: "X", pid: $host}]' >"traces/it's host $host.json"
    done
    gzip "traces/it's host 5.json"
    ls -d "$PWD"/traces/* >whole
    head -c 5000 "traces/it's host 1.json" | sed 's/$/{"name/' >cut.json
    { cat whole && echo "$PWD/cut.json"; } >damaged
    { echo "$PWD/absent.json" && cat whole; } >unreadable
    make_spans
    make_ranks
}

# Three services call each other in turn, and each has a file. A call takes 10 us of its own.
make_spans() {
    for depth in 1 2 3; do
        jq -nc --argjson depth $depth '[range(1; 10) | {
            traceId: "000000000000000\(.)", id: "000000000000000\($depth)", name: "call",
            localEndpoint: {serviceName: "service \($depth)"},
            timestamp: (. * 1000 + $depth * 5), duration: (40 - $depth * 10)
        } + if $depth > 1 then {parentId: "000000000000000\($depth - 1)"} else {} end]' \
            >"service-$depth.json"
    done
    ls -d "$PWD"/service-*.json >spans
}

# On each rank, one operator of step 7 launches a kernel.
make_ranks() {
    for rank in 0 1; do
        jq -nc --argjson rank $rank '{distributedInfo: {$rank}, traceEvents: [
            {cat: "user_annotation", name: "ProfilerStep#7", ts: 0, dur: 100},
            {cat: "cpu_op", name: "aten::mm", ts: 10, dur: 20},
            {cat: "cuda_runtime", name: "cudaLaunchKernel", ts: 15, dur: 5, args: {correlation: 1}},
            {cat: "kernel", name: "gemm", pid: 0, ts: 30, dur: (40 + $rank), args: {correlation: 1}}
            | {ph: "X", pid: 9, tid: 9} + .]}' >"rank-$rank.json"
    done
    ls -d "$PWD"/rank-*.json >ranks
}

# Each checks the statistics in fleet.json.
check_spans() {
    jq -r '.rows[] | "\(.process) \(.self)"' fleet.json | sort |
        expect_lines 'service 1 90000' 'service 2 90000' 'service 3 90000'
}

check_ranks() {
    jq -r '.rows[] | select(.gpu == "compute") | "\(.rank) \(.step) \(.total)"' fleet.json | sort |
        expect_lines '0 7 40000' '1 7 41000'
}

# Runs a tool once over all the traces of a list.
in_one_process() {
    local paths
    mapfile -t paths <"$BATS_FILE_TMPDIR/$1"
    "${@:2}" "${paths[@]}"
}

# Writes DIR/trace-stat. Once DIR/armed exists, the first of its runs writes half a result and kills
# its nearest ancestor whose command line matches PATTERN: the worker that this test started for it.
make_doomed_tool() {
    local dir=$1 pattern=$2
    mkdir -p "$dir"
    cat >"$dir/trace-stat" <<END
#!/bin/sh
if rmdir "$dir/armed" 2>/dev/null; then
    printf '{"version": 1, "rows": ['
    pid=\$PPID
    while [ "\$pid" -gt 1 ]; do
        if ps -ww -o args= -p "\$pid" | grep -q '$pattern'; then
            kill -KILL "\$pid" && touch "$dir/killed"
            break
        fi
        pid=\$((\$(ps -o ppid= -p "\$pid")))
    done
    exit 1
fi
exec "$TRACEPIPE_BUILD/bin/trace-stat" "\$@"
END
    chmod +x "$dir/trace-stat"
}
