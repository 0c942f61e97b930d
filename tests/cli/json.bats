#!/usr/bin/env bats
# Reading Chrome trace JSON as its producers write it, and writing it back.
load common

A='{"ph":"X","name":"a","pid":1,"tid":2,"ts":1,"dur":5}'
B='{"ph":"X","name":"b","pid":1,"tid":2,"ts":2,"dur":1}'

slices() {
    trace-fmt --fields "${1:-ts,dur,depth,name}"
}

@test "every container gives the same slices" {
    for text in "[$A,$B]" "[$A,$B" "[$A,$B," "[$A,$B,]" "[$A $B]" "[$A,$B,{}]" "$A\n$B\n" "$A,\n$B,\n" \
        "{\"traceEvents\":[$A,$B]}" "{\"x\":{\"traceEvents\":[1]},\"traceEvents\":[$A,$B],\"y\":[{}]}" \
        "\xef\xbb\xbf[\r\n$A,\r\n\r\n$B\r\n]"; do
        printf %b "$text" | slices 2>errors | expect_lines "2000 1000 1 b" "1000 5000 0 a"
        [ ! -s errors ]
    done
}

@test "a log line above the data is skipped and told" {
    printf '[INFO] tracing\n[%s]\n' "$A" | slices 2>errors | expect_lines "1000 5000 0 a"
    expect_in "$(cat errors)" "1 line that is not part of the trace"
}

@test "times are exact, in any spelling" {
    echo '[{"ph":"X","name":"a","ts":1788800123456789.0045,"dur":"1e-2"},{"ph":"X","name":"go","ts":-0.5}]' |
        slices | expect_lines "-500 0 0 go" "1788800123456789005 10 0 a"
}

@test "ids come out as they went in, and a quoted number is that number" {
    echo '[{"ph":"B","name":"a","pid":"52","tid":"lane","ts":1},{"ph":"E","pid":52,"tid":"lane","ts":2},
        {"ph":"X","name":"b","pid":18446744073709551615,"ts":3,"dur":1}]' | trace-fmt --json >out.json
    expect_in "$(cat out.json)" '"pid":"52","tid":"lane","ts":1,"dur":1'
    expect_in "$(cat out.json)" '"pid":18446744073709551615,"tid":18446744073709551615'
}

@test "a track that writes children first nests equal spans that way" {
    echo '[{"ph":"X","name":"inner","ts":1,"dur":2},{"ph":"X","name":"outer","ts":1,"dur":2},
        {"ph":"X","name":"root","ts":0,"dur":9},
        {"ph":"X","name":"Total root","tid":5,"ts":0,"dur":99,"args":{"count":1,"avg ms":0}}]' >clang.json
    slices stack,flags <clang.json |
        expect_lines "Total root summary" "root;outer;inner -" "root;outer -" "root -"
    trace-fmt --json clang.json | jq -r '.traceEvents[1:][].name' | expect_lines outer inner root
}

@test "pairs with id 0 belong together as written" {
    jq -n '[["b",3,"in"],["e",4],["b",1,"out"],["e",9]]
        | map({ph: .[0], ts: .[1], name: "Source", cat: "Source", id: 0, args: ({h: .[2]} | del(..|nulls))})' |
        slices ts,dur,depth,args.h | expect_lines "3000 1000 1 in" "1000 8000 0 out"
}

@test "an async end prefers its own process, and a local id matches in no other" {
    echo '[{"ph":"b","name":"l","cat":"c","id2":{"local":1},"pid":1,"ts":1},{"ph":"e","name":"l","cat":"c","id2":{"local":1},"pid":2,"ts":2},
        {"ph":"b","name":"p","id":7,"pid":1,"ts":0},{"ph":"b","name":"p","id":7,"pid":2,"ts":1},
        {"ph":"e","name":"p","id":7,"pid":2,"ts":1.5},{"ph":"e","name":"p","id":7,"pid":3,"ts":2},
        {"ph":"b","name":"g","id2":{"global":1},"pid":1,"ts":3},{"ph":"e","id2":{"global":1},"pid":2,"ts":4},
        {"ph":"S","name":"old","id":9,"ts":5},{"ph":"F","name":"old","id":9,"ts":6}]' | slices name,dur,flags |
        expect_lines "p 500 async" "p 2000 async" "g 1000 async" "old 1000 async" "l 5000 async,unfinished"
}

@test "JSON to JSON loses no value" {
    echo '{"before":[1,{"a":null}],"traceEvents":[
        {"ph":"B","name":"a","pid":1,"tid":1,"ts":1,"tts":10,"dur":0,"cname":"red","args":{"k":1,"big":12345678901234567890123}},
        {"ph":"E","pid":1,"tid":1,"ts":5,"tts":13,"args":{"k":[2.50,{}]}},
        {"ph":"O","name":"o","pid":1,"tid":1,"ts":6,"id":"0x1","flags":3,"args":"__stripped__"},
        {"ph":"M","name":"num_cpus","pid":1,"tid":1,"args":{"number":2}}],"after":"\u00e9"}' | trace-fmt --json |
        sed 's/,"stack_id":[0-9]*//' | expect_lines '{"traceEvents":[' \
        '{"ph":"M","name":"num_cpus","pid":1,"tid":1,"args":{"number":2}},' \
        '{"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":4,"tts":10,"tdur":3,"depth":0,"parent_stack_id":0,"flags":[],"slice_id":1,"cname":"red","args":{"big":12345678901234567890123,"k":[2.50,{}]}},' \
        '{"ph":"O","name":"o","pid":1,"tid":1,"id":"0x1","ts":6,"flags":3,"args":"__stripped__"}' \
        '],' '"before":[1,{"a":null}],' '"after":"é"}'
}

@test "our JSON reads back to the same slices" {
    fields=ts,dur,tid,depth,type,flags,name,args,id,stack_id,self,slice_id,parent_id
    "$TRACEPIPE_BUILD/tests/generate-json" mixed 30000 >raw.json
    trace-fmt -q --json raw.json >out.json
    json_verify -q <out.json
    trace-fmt -q --fields $fields raw.json | sort >expected
    trace-fmt --strict --fields $fields out.json | sort | expect_same cat expected
}

@test "gRPC latency lines are read" {
    line() {
        echo "{\"t\": 1444250000.00000000$1, \"thd\": \"0x7f\", \"type\": \"$2\", \"tag\": \"$3\", \"file\": \"a.c\", \"line\": $1, \"imp\": $4}"
    }
    { line 1 '{' call 0 && line 2 . mark 1 && line 5 '}' call 1; } |
        slices ts,dur,tid,stack,flags,file,line |
        expect_lines "1444250000000000002 - 0x7f call;mark important a.c 2" \
            "1444250000000000001 4 0x7f call important a.c 1"
}

@test "an invalid event is skipped, with its place, and reading goes on" {
    for bad in '{"ph":"X","name":"say "hi"","ts":3,"args":{"l":[{"a":1},{"b":2}]}}' '{"ph":"X","ts":NaN}' \
        '{"name":"no phase","ts":3}' '{"ph":"X","dur":1}' '{"ph":"X","ts":3,"dur":-1}' 7; do
        echo "{\"traceEvents\":[$A,$bad,$B],\"otherData\":1}" >bad.json
        run -3 --separate-stderr trace-fmt --json bad.json
        jq -c '[.traceEvents[].name, .otherData]' <<<"$output" | expect_lines '["b","a",1]'
        expect_in "${stderr:?}" "bad.json:$((${#A} + 17)): skipped"
        expect_in "$stderr" "1 cut or invalid event was skipped"
    done
}

@test "a cut is damage, except between the events of an array" {
    for text in "[$A,{\"ph\":\"X\",\"na" "{\"traceEvents\":[$A," "{\"traceEvents\":[$A],\"meta"; do
        run -3 --separate-stderr trace-fmt --fields name <<<"$text"
        [ "$output" = a ]
    done
}

@test "events and members longer than a chunk are read whole" {
    jq -nc '("x" * 3000000) as $long | {metadata: $long, traceEvents: [{ph: "i", ts: 1, args: {long: $long}}]}' >long.json
    trace-fmt --json long.json | jq '.metadata, .traceEvents[0].args.long | length' | expect_lines 3000000 3000000
}
