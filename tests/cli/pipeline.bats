#!/usr/bin/env bats
# What every tool does, shown on trace-sort, trace-slice and trace-fmt.
load common

setup_file() {
    export BIG=$BATS_FILE_TMPDIR/big.json
    "$TRACEPIPE_BUILD/tests/generate-json" mixed 80000 >"$BIG"
}

# trace NAME TS [TOP-LEVEL MEMBER]: one slice in process 7.
trace() {
    echo "{\"traceEvents\":[{\"ph\":\"X\",\"name\":\"$1\",\"pid\":7,\"tid\":8,\"ts\":$2,\"dur\":10}]${3:+,$3}}"
}

@test "the bytes are the same however the work is done" {
    trace-slice -q "$BIG" -o want.trace
    trace-slice -j 1 "$BIG" | cmp - want.trace
    trace-slice -j 5 <(cat "$BIG") | cmp - want.trace
    trace-sort --memory 64K <"$BIG" | trace-slice | cmp - want.trace
    gzip -1 <"$BIG" | trace-slice | cmp - want.trace
    zstd -q <"$BIG" | trace-slice | trace-slice | cmp - want.trace
    trace-fmt -q --json "$BIG" | expect_same trace-fmt -q --json want.trace
}

@test "the text, JSON lines and CSV have the documented forms" {
    printf %s '[{"ph":"X","name":"=a\tb","pid":1,"ts":5,"dur":2,"args":{"k":{"l":["x,y"]}}},{"ph":"i","name":"m","pid":1,"ts":6}]' >t.json
    trace-fmt --header t.json | expect_lines "ts dur self pid tid depth type cat name args" \
        "6000 - - 1 1 1 instant - m -" '5000 2000 2000 1 1 0 slice - =a\tb {"k":{"l":["x,y"]}}'
    trace-fmt --raw --relative --fields 'ts,args.k.l[0]' t.json | expect_lines "0 x,y" "1000 -"
    trace-fmt --csv --fields 'name,dur,args.k.l[0]' t.json | expect_lines $'m,,\r' $'"\'=a b",2000,"x,y"\r'
    trace-fmt --jsonl t.json | jq -c '[.dur, .cat, .flags, .parent_stack_id > 0]' |
        expect_lines '[null,null,[],true]' '[2000,null,[],false]'
}

@test "names that come last in the input are known from the start" {
    echo '[{"ph":"i","name":"a","pid":1,"tid":2,"ts":1},{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"io"}},
        {"ph":"M","name":"process_name","pid":1,"args":{"name":"app"}}]' |
        trace-sort | trace-fmt --fields name,thread,process | expect_lines "a io app"
}

@test "--totals counts outermost calls, before --min-dur drops any" {
    echo '[{"ph":"X","name":"f","ts":0,"dur":10},{"ph":"X","name":"f","ts":1,"dur":5},{"ph":"X","name":"f","ts":20,"dur":2}]' |
        trace-slice | trace-slice --totals --min-dur 6us | trace-fmt --fields name,dur,self,flags,args |
        expect_lines "f 10000 10000 - -" 'Total f 12000 12000 summary {"count":2,"mean_ns":6000}'
}

@test "inputs are aligned on their origins, and pids that clash are renumbered" {
    mkdir -p run/deeper
    trace late 1 '"beginningOfTime":1000100' >run/a.json
    trace early 2 '"baseTimeNanoseconds":1000000000' | gzip >run/deeper/b.json.gz
    echo '{"name":"no trace"}' >run/package.json
    trace-fmt --fields ts,pid,name,input run |
        expect_lines "2000 4194304 early run/deeper/b.json.gz" "101000 7 late run/a.json"
    trace-fmt --fields ts,pid,depth --same-host --offset run/a.json=-99us run | expect_lines "2000 7 1" "2000 7 0"
    cat <(trace-sort run/a.json) <(trace-sort run/deeper/b.json.gz) | trace-sort | trace-fmt --fields ts,pid,input |
        expect_lines "2000 4194304 2" "101000 7 1"
}

@test "streams that are joined stay inputs of their own" {
    cat <(trace b 50 | trace-sort) <(trace a 1) >mixed
    cat <(trace b 50 | trace-sort) <(trace a 1 | trace-slice) <(trace c 2 | trace-sort) | trace-slice |
        trace-fmt --strict --fields name,depth,input | expect_lines "b 0 1" "a 0 2" "c 0 3"
    cat <(trace b 2) <(trace a 1) | trace-fmt --fields name,depth,input | expect_lines "a 0 2" "b 0 1"
    run -3 trace-fmt mixed
}

@test "--window lets events leave while the input is still open, and flags the late" {
    mkfifo feed
    trace-sort --window 10us <feed | trace-fmt --raw --fields ts,flags >out 2>errors &
    exec {feed}>feed
    printf '{"ph":"i","ts":%s}\n' 5 1 100 >&"$feed"
    timeout 20 sh -c 'until grep -q 5000 out; do sleep 0.02; done'
    printf '{"ph":"i","ts":%s}\n' 3 95 >&"$feed"
    exec {feed}>&-
    wait "$!"
    expect_lines "1000 -" "5000 -" "3000 late" "95000 -" "100000 -" <out
    expect_in "$(cat errors)" "1 event came too late"
}

@test "a late slice counts against its parent, or else neither has a self time" {
    late() { printf '{"name":"%s","ts":%s,"dur":%s,"tid":%s,"ph":"X"}\n' "$@" | trace-fmt -q --window 10us --fields stack,self,flags; }
    late outer 0 100 1 other 50 1 2 clock 61 0 2 slow 20 40 1 inner 55 2 1 | grep ^outer |
        expect_lines 'outer;slow;inner 2000 -' 'outer;slow 38000 late' 'outer 60000 -'
    late outer 0 100 1 inner 25 2 1 other 50 1 2 clock 61 0 2 slow 20 40 1 | grep ^outer |
        expect_lines 'outer;inner 2000 -' 'outer;slow - late' 'outer - -'
}

@test "a stream that follows a live one is sorted by itself, and nests whole" {
    printf '{"name":"%s","ts":%s,"dur":%s,"ph":"X"}\n' child 2 1 parent 1 5 >second.json
    cat <(printf '{"name":"live","ts":%s,"ph":"i"}\n' 100 200 | trace-sort) <(trace-sort second.json) |
        trace-sort --window 10us 2>told | trace-fmt --strict --fields stack,self,flags |
        expect_lines 'live - -' 'live - -' 'parent;child 1000 -' 'parent 4000 -'
    expect_in "$(<told)" 'follows a live one'
}

@test "spans that are joined to a sliced stream are on its clock" {
    trace host 1 '"beginningOfTime":1000000' | trace-slice -o host.trace
    echo '[{"traceId":"a1","id":"1","name":"span","timestamp":1000005,"duration":1,"localEndpoint":{"serviceName":"web"}}]' >spans.json
    trace-slice spans.json -o spans.trace
    cat host.trace spans.trace | trace-slice -o both.trace
    trace-fmt --relative --fields name,ts both.trace | sort | expect_lines 'host 0' 'span 4000'
    trace-fmt --relative --fields name,ts host.trace spans.trace | sort | expect_lines 'host 0' 'span 4000'
    trace-fmt --relative --fields name,ts both.trace spans.json | grep span | expect_lines 'span 4000' 'span 4000'
}

@test "a failure ends the tool while its producer pauses inside a frame" {
    "$TRACEPIPE_BUILD/tests/generate-json" shuffled 30000 | trace-sort -o sorted.trace
    mkfifo feed
    for bytes in 5 20; do
        cat sorted.trace "$DATA/header-v3.trace" <(head -c $bytes sorted.trace) >start
        timeout 20 trace-fmt -j 4 --raw <feed >/dev/null 2>errors &
        local pid=$! status=0
        exec {feed}>feed
        cat start >&"$feed"
        wait $pid || status=$?
        exec {feed}>&-
        [ "$status" = 2 ]
        expect_in "$(cat errors)" 'the stream has version 3'
    done
}

@test "a pipeline tells its repairs once; -q hides them and --strict fails on them" {
    echo '[{"ph":"E","ts":1},{"ph":"B","name":"a","ts":2}]' >t.json
    { trace-sort t.json | trace-slice | trace-fmt >/dev/null; } 2>&1 |
        expect_lines "trace-fmt: 1 unmatched end was dropped: it matches no open begin" \
            "trace-fmt: 1 slice has no end and is flagged unfinished"
    run -1 trace-fmt -q --strict --fields name t.json
    [ "$output" = a ]
}

@test "damage and a failed producer reach the end of the pipe" {
    set +o pipefail
    run -3 --separate-stderr sh -c "head -c 100000 '$BIG' | trace-sort | trace-slice | trace-fmt --json"
    json_verify -q <<<"$output"
    trace-sort "$BIG" -o whole.trace
    run -3 sh -c 'head -c -20 whole.trace | trace-slice | trace-fmt --fields ts | wc -l >count; head -c -20 whole.trace | trace-slice >/dev/null'
    expect_in "$output" "no end marker"
    trace-fmt -q --fields ts whole.trace | wc -l | expect_same cat count
}

@test "input that gives no result exits 2, and says why" {
    : >empty
    mkdir folder
    echo '{"a":1}' >folder/other.json
    for pair in "empty:is empty" "missing:No such file" "folder:no file in it" "folder/other.json:it is JSON, but" \
        "--input-format=xml:unknown input format" "--fields=nmae:did you mean \"name\"" \
        "--jsno:did you mean --json" "--window=5:with a unit" "--offset=x=1s:not among the inputs"; do
        run -2 trace-fmt "${pair%%:*}" <<<'[]'
        expect_in "$output" "${pair#*:}"
    done
}

@test "-o appears whole or not at all, may name the input, and compresses" {
    trace a 1 >t.json
    run -2 trace-fmt --json t.json missing -o t.json
    trace a 1 | cmp - t.json
    trace-fmt --json t.json -o t.json
    trace-fmt --json t.json -o t.json.gz
    trace-fmt --json t.json -o t.json.zst
    gzip -dc t.json.gz | cmp - t.json
    zstd -dc t.json.zst | cmp - t.json
    [ "$(find . -name '.?*' -type f)" = "" ]
}

@test "a terminal gets text instead of the binary stream" {
    trace a 1 >t.json
    script -qec 'trace-slice t.json' /dev/null | tr -d '\r' | tail -n 1 | expect_lines "1000 10000 10000 7 8 0 slice - a -"
}

@test "a closed pipe ends a tool quietly" {
    (trap '' PIPE && trace-fmt "$BIG" 2>errors || true) | head -n 1 >/dev/null
    [ ! -s errors ]
}

@test "a binary stream joined to JSON is damage, not a log line" {
    # Within its first bytes, a stream would be taken for one with a damaged header.
    printf '[{"ph":"X","name":"%0100d","ts":1,"dur":1}]\n' 0 >first.json
    trace-sort first.json | cat first.json - >joined
    run -3 trace-fmt joined
    expect_in "$output" 'cat joins only inputs of one format'
}

@test "a zstd file may start with any skippable frame" {
    { printf '\x5e\x2a\x4d\x18\1\0\0\0x' && echo 'main;work 3' | zstd; } |
        trace-fmt --folded | expect_lines 'main;work 3'
}
