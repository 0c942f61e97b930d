# Shared by the tests of both recipes: a small fleet's traces, and a worker that gets lost.
# shellcheck source=../cli/common.bash
source "$BATS_TEST_DIRNAME/../cli/common.bash"

# Writes the traces, and the lists "whole", "damaged" and "unreadable".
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
