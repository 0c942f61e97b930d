#!/usr/bin/env bats
# Odd inputs that once broke a promise which the fuzzer checks.
load common

@test "the largest CPU number survives the stream" {
    printf 'app 1 [2147483647] 1.0: 1 cycles:\n\t10 f (a)\n\n' | trace-sort |
        trace-fmt --fields cpu,name | grep f$ | expect_lines '2147483647 f'
}

@test "a negative duration in our own Perfetto fields spoils no other event" {
    echo '[{"ph":"i","ts":1,"name":"a"}]' | trace-fmt --perfetto >in
    assemble >>in <<<'1{ 60{ 1:9 } 29808{ 19:"1" 20:"1" } }  1{ 8:5 29808{ 1:3 4:-5 7:9 } }'
    run -3 trace-sort in -o sorted
    run -3 --separate-stderr trace-fmt --fields name sorted
    [ "$output" = a ]
}

@test "a slice too long for 64 bits is no damage down the pipe" {
    echo '[{"ph":"B","name":"long","ts":-5e15},{"ph":"X","name":"a","ts":4.9e15,"dur":1},
        {"ph":"E","ts":5e15}]' | trace-slice | trace-fmt --fields dur,name |
        expect_lines '1000 a' '9223372036854775807 long'
}

@test "a Perfetto slice that would end past 64 bits still reads back from JSON" {
    assemble <<<'1{ 8:7 11{ 23:"a" 6{ 2:88 3:9223372036854775807 } } }' | trace-fmt --json |
        trace-fmt --fields ts,dur,name | expect_lines '7 9223372036854775800 a'
}

@test "so does a span, and a slice that --offset moves there" {
    echo '[{"traceId":"1","id":"2","name":"a","timestamp":9223372036854775,"duration":40}]' >span.json
    trace-fmt --json span.json | trace-fmt --fields dur,name | grep a$ | expect_lines '807 a'
    echo '[{"ph":"X","name":"a","ts":9223372036854774,"dur":1}]' >late.json
    trace-fmt --json --offset late.json=1us late.json | trace-fmt --fields dur,name | expect_lines '807 a'
}

@test "such a span has the same length in a table as in JSON" {
    echo '[{"traceId":"1","id":"2","name":"a","timestamp":9223372036854775,"duration":40}]' |
        trace-fmt --fields dur,self | expect_lines '807 807'
}

@test "spans without a start or a duration come back from a temporary file" {
    echo '[{"traceId":"1","id":"2","name":"a","timestamp":5},{"traceId":"1","id":"3","name":"b"}]' |
        trace-sort -q -m 1K | trace-fmt -q --fields ts,dur,name | sort | expect_lines '5000 0 a' '5000 0 b'
}

@test "a link whose cause is missing keeps its place among the flows, however often it is joined" {
    jq -n '{data: [{processes: {p: {serviceName: "s"}}, spans: [["a1", "1", "9"], ["a2", "2", null], ["a2", "3", "2"]
        | {traceID: .[0], spanID: .[1], operationName: .[1], startTime: 5, duration: 1, processID: "p",
           references: [{refType: "CHILD_OF", traceID: .[0], spanID: "7"},
               {refType: "FOLLOWS_FROM", traceID: .[0], spanID: (.[2] // empty)}]}]}]}' >spans.json
    rows() { trace-fmt -q --fields type,flags,parent_id "$@"; }
    rows spans.json | grep -q '^flow.linked'
    trace-sort -q spans.json | trace-slice -q | rows | expect_same rows spans.json
}

@test "a series of a trace that is longer than 64 bits can count comes to its end" {
    echo '[{"ph":"X","name":"a","ts":-9e15,"dur":1},{"ph":"X","name":"a","ts":9e15,"dur":1}]' |
        timeout 10 trace-stat --tsv --busy --interval 2000000h --columns busy | cut -f 1,3 | tail -n +2 |
        expect_lines '0 1000' '7200000000000000000 1000'
}

@test "summaries of one length stay in their order, wherever a batch ends" {
    for name in a b c; do
        echo "{\"ph\":\"X\",\"name\":\"Total $name\",\"pid\":1,\"ts\":0,\"dur\":1,\"args\":{\"count\":1,\"avg ms\":0}}"
    done | trace-fmt --fields flags,name | expect_lines 'summary Total '{a,b,c}
}

# The streams in this folder have sound checksums, but events that no tool would write.
CRAFTED=$DATA/crafted

@test "a begin with a stack but no depth is nested by time" {
    trace-filter -q --type slice "$CRAFTED/stack-without-depth.trace" | trace-fmt -q --fields ts,depth |
        expect_lines '4294967296 1' '3000 0'
}

@test "--min-dur keeps events that state two parents for one id" {
    trace-slice --min-dur 2us "$CRAFTED/one-id-two-parents.trace" | trace-fmt --fields slice_id | expect_lines 5 1
}

@test "a flow point with a stack outlives its batch" {
    run -3 trace-fmt --json "$CRAFTED/flow-with-stack.trace" -o out.json
    jq -r '.traceEvents[] | select(.cause_id) | .name' out.json | expect_lines running
}

@test "a flow point with a duration is not written as the begin of a slice" {
    trace-fmt -q --json "$CRAFTED/flow-with-duration.trace" -o out.json
    jq -r '.traceEvents[] | select(.name == "a.o" and .ph == "B") | .depth' out.json | expect_lines 0
}

@test "a sample is named for its leaf, and keeps another name that it states" {
    printf '{"ph":"P",%s"ts":1,"stack":[%s]}\n' '"name":"other",' '"a","f"' '' '"g"' '"name":"h",' '"h"' '"name":"none",' '' >in.json
    trace-fmt --fields name,stack in.json | expect_lines 'f a;f' 'g g' 'h h' '- -'
    trace-fmt --json in.json | jq -r '.traceEvents[].statedName' | expect_lines other null null none
}

@test "an empty frame has one name in every table and format" {
    echo 'a;;b 3' >in.folded
    echo '{"ph":"P","ts":1,"period":3,"stack":["a","","b"]}' >in.json
    for input in in.folded in.json; do
        trace-fmt --fields stack "$input" | expect_lines 'a;[unnamed];b'
        trace-fmt --perfetto "$input" | trace-fmt --fields stack | expect_lines 'a;[unnamed];b'
    done
}

@test "a span that takes its start from another is cut at the end of 64 bits" {
    local late='{"traceId":"a","id":"1","name":"late","timestamp":9223372036854775'
    echo "[$late,\"duration\":100}, {\"traceId\":\"a\",\"id\":\"2\",\"parentId\":\"1\",\"name\":\"child\",\"duration\":10}]" |
        trace-fmt -q --input-format zipkin --fields name,dur,self | grep -e ^late -e ^child | sort |
        expect_lines 'child 807 807' 'late 807 0'
    echo "[$late}, {\"traceId\":\"a\",\"id\":\"1\",\"duration\":10}]" |
        trace-fmt -q --input-format zipkin --fields name,dur,self | grep ^late | expect_lines 'late 807 807'
}

@test "spans that repeat an id keep their own parents when they are spilled" {
    span() {
        echo "{\"traceId\":\"a\",\"id\":\"$1\",\"parentId\":\"$2\",\"name\":\"$3\",\"timestamp\":$4,\"duration\":$5}"
    }
    { span 1 0 left 10 9; span 2 0 right 10 9; span 3 1 x 11 1; span 3 2 y 12 1; } | jq -s . >in.json
    for memory in 1K 1G; do
        trace-fmt -q --memory $memory --fields stack in.json | grep ';' | sort | expect_lines 'left;x' 'right;y'
    done
}
