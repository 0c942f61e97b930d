#!/usr/bin/env bats
# Samples in JSON: V8 profiles, stackFrames, and those that trace-fmt writes.
load common
load samples

samples() {
    fields_of sample ts,self,pid,tid,cat,stack "$@"
}

write_cpuprofile() {
    cat <<'END'
{"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]},
  {"id": 2, "callFrame": {"functionName": ""}, "hitCount": 1, "children": [3]},
  {"id": 3, "callFrame": {"functionName": "f", "url": "a.js", "lineNumber": 4}, "hitCount": 2}],
 "startTime": 100, "endTime": 200, "samples": [3, 2, 3], "timeDeltas": [10, -2, 7]}
END
}

write_event() {
    write_cpuprofile | jq '[{ph: "I", name: "CpuProfile", pid: 5, tid: 6, ts: 200, args: {data: {cpuProfile: .}}}]'
}

write_head() {
    cat <<'END'
{"head": {"functionName": "(root)", "id": 1, "hitCount": 0, "children": [
  {"functionName": "serve", "url": "a.js", "lineNumber": 2, "id": 2, "hitCount": 1, "children": [
   {"functionName": "parse", "url": "a.js", "lineNumber": 5, "id": 3, "hitCount": 2, "children": []}]}]},
 "startTime": 7, "endTime": 8, "samples": [3, 2, 3], "timestamps": [7000100, 7000400, 7000500]}
END
}

# The chunks come from another thread, and out of order.
write_chunks() {
    cat <<'END'
[{"ph": "P", "name": "ProfileChunk", "id": "0x1", "pid": 1, "tid": 9, "ts": 300, "args": {"data":
  {"cpuProfile": {"nodes": [{"id": 3, "parent": 2, "callFrame": {"functionName": "g"}}],
   "samples": [3]}, "timeDeltas": [5]}}},
 {"ph": "P", "name": "ProfileChunk", "id": "0x1", "pid": 1, "tid": 9, "ts": 200, "args": {"data":
  {"cpuProfile": {"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}},
   {"id": 2, "parent": 1, "callFrame": {"functionName": "f"}}], "samples": [2]}, "timeDeltas": [10]}}},
 {"ph": "P", "name": "Profile", "id": "0x1", "pid": 1, "tid": 2, "ts": 101, "args": {"data": {"startTime": 100}}},
 {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "page"}}]
END
}

write_stack_frames() {
    cat <<'END'
{"samples": [{"ts": "5", "pid": 1, "tid": "2", "name": "cycles", "weight": "30", "sf": 8}],
 "traceEvents": [{"ph": "P", "name": "cycles", "ts": 6, "pid": 1, "tid": 3, "sf": "7"}],
 "stackFrames": {"8": {"name": "work", "parent": 7}, "7": {"name": "main"}}}
END
}

@test "a .cpuprofile gives its samples in order, each with the time until the next" {
    write_cpuprofile | samples | expect_lines '108000 2000 -1 -1 v8 (anonymous)' \
        '110000 5000 -1 -1 v8 (anonymous);f' '115000 3500 -1 -1 v8 (anonymous);f'
    write_cpuprofile | fields_of sample name,file,line | tail -n 1 | expect_lines 'f a.js 5'
}

@test "a .cpuprofile without samples gives its hit counts" {
    write_cpuprofile | jq 'del(.samples, .timeDeltas)' | trace-fmt --folded |
        expect_lines '(anonymous) 1' '(anonymous);f 2'
}

@test "a profile without times has its samples at even steps" {
    write_cpuprofile | jq 'del(.timeDeltas) | .endTime = 130' | fields_of sample ts,self |
        expect_lines '100000 10000' '110000 10000' '120000 10000'
}

@test "a CpuProfile event holds a whole profile of its thread" {
    write_event | samples | expect_lines '108000 2000 5 6 v8 (anonymous)' \
        '110000 5000 5 6 v8 (anonymous);f' '115000 3500 5 6 v8 (anonymous);f'
}

@test "the older form has a tree of nodes, lines from 1, and timestamps" {
    write_head | fields_of sample ts,self,line,stack | expect_lines '7000100000 300000 5 serve;parse' \
        '7000400000 100000 2 serve' '7000500000 200000 5 serve;parse'
    write_head | jq 'del(.samples, .timestamps, (.. | .id?))' | trace-fmt --folded | expect_lines 'serve 1' 'serve;parse 2'
}

@test "anonymous functions are told apart by file, line and column" {
    jq -n '[["file:///a/index.js", 0, 0], ["file:///b/index.js", 0, 0], ["file:///b/index.js", 0, 70], ["", 2, 3], ["", -1, -1]] |
        {nodes: [to_entries[] | {id: .key, hitCount: 1, callFrame:
            {functionName: "", url: .value[0], lineNumber: .value[1], columnNumber: .value[2]}}]}' |
        fields_of sample name | expect_lines '(anonymous) /a/index.js:1:1' '(anonymous) /b/index.js:1:1' \
        '(anonymous) /b/index.js:1:71' '(anonymous) eval:3:4' '(anonymous)'
}

@test "profile chunks belong to the profiled thread" {
    write_chunks | samples | expect_lines '110000 5000 1 2 v8 f' '115000 5000 1 2 v8 f;g'
    write_chunks | trace-fmt --folded --weight count | expect_lines 'page;f 1' 'page;f;g 1'
}

@test "samples and P events find their stackFrames" {
    write_stack_frames | samples | expect_lines '5000 30 1 2 cycles main;work' '6000 - 1 3 cycles main'
}

@test "a frame that is not defined, or calls itself, is unknown and told" {
    run -0 --separate-stderr samples <<'END'
{"stackFrames": {"1": {"name": "a", "parent": 9}, "2": {"name": "b", "parent": 3}, "3": {"name": "c", "parent": 2}},
 "samples": [{"ts": 1, "sf": 1}, {"ts": 2, "sf": 2}]}
END
    expect_lines '1000 - -1 -1 - [unknown];a' '2000 - -1 -1 - [unknown];b' <<<"$output"
    # shellcheck disable=SC2154
    expect_in "$stderr" '2 names were left out'
}

@test "JSON to JSON keeps the profile, and reads back with each sample once" {
    for write in write_cpuprofile write_event write_head write_chunks write_stack_frames; do
        $write >in.json
        trace-fmt --json in.json | trace-fmt --json >out.json
        samples in.json | grep . >expected
        samples out.json | diff expected -
        jq '.. | scalars' in.json | sort -u >scalars
        jq '.. | scalars' out.json | sort -u | comm -12 scalars - | expect_same cat scalars
    done
}

@test "perf's samples and folded stacks read back from JSON as they were" {
    printf 'sh 7/7 [001] 1.5: 40 cycles: \n\t 1 "f" (/a)\n\t 2 g (/a)\n\nls 7/7 [000] 1.6: 50 cycles: \n' >perf.txt
    echo 'a;b 12' >stacks.folded
    for input in perf.txt stacks.folded; do
        trace-fmt --json $input >out.json
        trace-fmt --fields ts,self,pid,tid,cpu,thread,cat,name,stack $input |
            expect_same fields_of sample ts,self,pid,tid,cpu,thread,cat,name,stack out.json
        trace-fmt --folded --weight count $input |
            expect_same trace-fmt --folded --weight count out.json
    done
}
