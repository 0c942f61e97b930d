# What trace-fmt --json does so that Perfetto reads the same slices and arrows.
load common

FIELDS=ts,dur,self,pid,tid,type,name,flags,stack,slice_id,parent_id

# events 'PH TS NAME [MEMBERS]'...: a trace of one thread, in microseconds.
events() {
    local event phase ts name more
    for event in "$@"; do
        read -r phase ts name more <<<"$event"
        echo "{\"ph\":\"$phase\",\"pid\":1,\"tid\":2,\"cat\":\"c\",\"ts\":$ts,\"name\":\"$name\"${more:+,$more}}"
    done
}

# in_time FILTER: shows the events of trace's JSON by time, and else in the order of the file.
in_time() {
    trace-fmt --json trace 2>told | jq -r ".traceEvents | sort_by(.ts)[] | $1"
}

reads_back() {
    trace-fmt -q --fields $FIELDS trace | sort >before
    trace-fmt -q --json trace | trace-fmt -q --fields $FIELDS | sort | expect_same cat before
}

@test "async slices that start together begin parents first, and end before their siblings begin" {
    events {'b 1 outer','b 1 inner','b 1 leaf','e 2 leaf','e 3 inner','b 3 next','e 4 next','e 5 outer'}' "id":1' >trace
    in_time '"\(.ph) \(.name)"' |
        expect_lines 'b outer' 'b inner' 'b leaf' 'e leaf' 'e inner' 'b next' 'e next' 'e outer'
    reads_back
}

@test "a flow gets a new id if its own was used before, or is no number to Perfetto" {
    events 'X 0 all "dur":9' {'s 1 f','t 2 f','f 3 f','s 4 f','t 5 f','f 6 f'}' "id":1,"bp":"e"' \
        {'s 7 f','f 8 f'}' "id":"job","bp":"e"' >trace
    in_time 'select(.name == "f") | .id' | uniq -c | awk '{ print $1, $2 }' |
        expect_lines '3 1' '3 0x7ace000000000000' '2 0x7ace000000000001'
}

@test "a flow point follows the instant or the begin that it is bound to" {
    events 'i 1 post' 's 1 f "id":1' 'B 2 run' 'f 2 f "id":1,"bp":"e"' 'i 3 last' >trace
    in_time '.ph' | expect_lines i s B f i
    reads_back
}

@test "the end of a flow that lies in no slice is hidden from viewers" {
    events 'X 1 post "dur":2' 's 2 f "id":1' 'f 5 f "id":1,"bp":"e"' >trace
    in_time .ph | expect_lines X s Mf
    reads_back
}

@test "an unfinished slice has no end, unless another follows it" {
    events 'B 1 outer' 'B 2 cut' 'E 3 outer' 'B 4 open' 'b 5 request "id":1' 'i 9 mark' >trace
    in_time '"\(.ph) \(.name)"' | expect_lines 'X outer' 'X cut' 'B open' 'b request' 'i mark'
    expect_in "$(<told)" 'shows an end for unfinished slices'
    reads_back
}

@test "overlapping slices get as few rows as they need" {
    events {'X 1 a','X 2 b','X 3 c','X 11 d','X 12 e'}' "dur":5' >trace
    in_time '"\(.name) \(.tid)"' |
        expect_lines 'a 2' 'b 2 overlapping 1' 'c 2 overlapping 2' 'd 2' 'e 2 overlapping 1'
    reads_back
}

@test "a flow from an instant to an async slice is hidden from viewers, and reads back" {
    assemble >trace <<EOF
1{ 60{ 1:1 4{ 1:5 2:5 } } }  1{ 60{ 1:2 2:"queue" } }
1{ 8:1000 10:1 11{ 9:3 11:1 23:"send" 47:f7 } }  1{ 8:2000 10:1 11{ 9:3 11:2 23:"handle" 48:f7 } }
EOF
    in_time .ph | expect_lines i s n Mf
    expect_in "$(<told)" 'does not draw some flows of async slices (1 here); --perfetto'
    trace-fmt -q --json trace | trace-sql --tsv 'select o.name, i.name from flow
        join slice o on o.id = slice_out join slice i on i.id = slice_in' | tail -n +2 |
        expect_lines 'send handle'
}

@test "async slices carry their flow in a bind_id, which is gone when they are read back" {
    assemble >trace <<EOF
1{ 60{ 1:2 2:"queue" } }
1{ 8:1000 10:1 11{ 9:3 11:2 23:"send" 47:f7 } }
1{ 8:2000 10:1 11{ 9:1 11:2 23:"handle" 47:f7 } }  1{ 8:3000 10:1 11{ 9:2 11:2 } }
1{ 8:4000 10:1 11{ 9:3 11:2 23:"done" 48:f7 } }
EOF
    in_time 'select(.bind_id) | "\(.name) \(.bind_id) \(.flow_in) \(.flow_out)"' | expect_lines \
        'send 0x7acf000000000002 null true' 'handle 0x7acf000000000002 true true' 'done 0x7acf000000000002 true null'
    [ ! -s told ]
    trace-fmt --json trace | trace-sql --tsv 'select o.name, i.name from flow
        join slice o on o.id = slice_out join slice i on i.id = slice_in' | tail -n +2 |
        expect_lines 'send handle' 'handle done'
    reads_back
}

@test "a child that starts with its parent's flow point is a begin, which follows the point" {
    assemble >trace <<EOF
1{ 60{ 1:1 4{ 1:5 2:5 } } }  1{ 8:1000 10:1 11{ 9:3 11:1 23:"post" 47:f7 } }
1{ 8:2000 10:1 11{ 9:1 11:1 23:"task" 48:f7 } }  1{ 8:2000 10:1 11{ 9:1 11:1 23:"child" } }
1{ 8:3000 10:1 11{ 9:2 11:1 } }  1{ 8:4000 10:1 11{ 9:2 11:1 } }
EOF
    in_time 'select(.ts >= 2) | "\(.ph) \(.name)"' | expect_lines 'f flow' 'B child' 'X task' 'E child'
    reads_back
    trace-fmt --json trace | trace-fmt --strict >/dev/null
    trace-fmt --split 1s -o part.json trace
    jq -r '.traceEvents[] | select(.ts >= 2) | .ph' part.001.json | expect_lines X f B E
}

@test "marks that lie apart from their thread's slices get a row" {
    echo '{"ph":"X","name":"a","pid":1,"tid":2,"ts":0,"dur":9} {"ph":"R","name":"m","pid":1,"tid":2,"ts":1}' >trace
    in_time '"\(.name) \(.tid)"' | expect_lines 'a 2' 'm 2'
    assemble >trace <<EOF
1{ 60{ 1:1 4{ 1:5 2:5 } 9:1 } }  1{ 10:1 13:1 59{ 11{ 11:1 } } }  1{ 8:1000 10:1 11{ 9:3 23:"first" } }
1{ 8:2000 10:1 11{ 9:1 23:"task" } }  1{ 8:4000 10:1 11{ 9:2 } }
1{ 8:3000 10:1 11{ 11:0 23:"mark" 6{ 2:82 } } }
EOF
    in_time 'select(.ts) | "\(.name) \(.tid)"' | expect_lines 'first 5' 'task 5' 'mark 5 marks 1'
    reads_back
}

@test "what Perfetto cannot take from JSON is noted, with the output that has it" {
    events 'i -1 early' >trace
    run -0 trace-fmt --json -o out trace
    expect_in "$output" 'drops events before time 0 (1 here); --perfetto'
    run -0 trace-fmt --json -o out <<<'a;b 3'
    expect_in "$output" 'does not show samples (1 here); --perfetto'
    events 'X 1 plain "dur":1' >trace
    run -0 trace-fmt --json -o out trace
    [ -z "$output" ]
}
