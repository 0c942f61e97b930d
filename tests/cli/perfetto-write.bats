# trace-fmt --perfetto.
load common

FIELDS=ts,dur,self,pid,tid,depth,type,cat,name,args,flags,id,tdur,stack_id,cpu,file,line

# Fails unless the trace has the same events after a trip through the protobuf.
reads_back() {
    trace-fmt -q --fields $FIELDS "$1" | grep -v $'\tmeta\t' | sort >before
    [ -s before ]
    trace-fmt -q --perfetto "$1" | trace-fmt -q --fields $FIELDS | grep -v $'\tmeta\t' | sort |
        diff before -
}

# as_perfetto_sees TRACE FIELDS: reads the output with the key of our own fields spoiled.
as_perfetto_sees() {
    trace-fmt -q --perfetto "$1" | LC_ALL=C sed 's/\x82\xc7\x0e/\x82\xc7\x0f/g' |
        trace-fmt -q --fields "type,$2" | grep -v ^meta | cut -f 2-
}

# slices 'NAME TS DUR'...: a trace of complete events on one thread, in microseconds.
slices() {
    printf '%s\n' "$@" |
        awk '{ printf "{\"ph\":\"X\",\"pid\":1,\"tid\":2,\"name\":\"%s\",\"ts\":%s,\"dur\":%s}\n", $1, $2, $3 }'
}

@test "slices that start together nest parents first" {
    slices 'outer 1 9' 'equal 1 9' 'short 1 2' 'next 3 7' 'empty 5 0' 'after 10 1' >trace
    as_perfetto_sees trace name,ts,dur,depth | expect_lines 'short 1000 2000 2' 'empty 5000 0 3' \
        'next 3000 7000 2' 'equal 1000 9000 1' 'outer 1000 9000 0' 'after 10000 1000 0'
    reads_back trace
}

@test "begins and ends at one time nest as they were written" {
    for event in 'B 1 a' 'B 2 last' 'E 2' 'E 2' 'B 2 x' 'B 2 y' 'E 2' 'E 2' 'B 2 b' 'B 2 first' 'E 2' 'E 3'; do
        read -r phase ts name <<<"$event"
        echo "{\"ph\":\"$phase\",\"pid\":1,\"ts\":$ts${name:+,\"name\":\"$name\"}}"
    done >trace
    as_perfetto_sees trace stack | LC_ALL=C sort | expect_lines a 'a;last' b 'b;first' x 'x;y'
    reads_back trace
}

@test "a slice that overlaps goes on another track, with its children" {
    slices 'first 1 4' 'late 3 5' 'child 4 2' 'second 5 4' >trace
    as_perfetto_sees trace stack,ts,dur,tid | expect_lines 'first 1000 4000 2' \
        'late;child 4000 2000 2' 'late 3000 5000 2' 'second 5000 4000 2'
    reads_back trace
}

@test "async slices share as few tracks as they can" {
    for event in 'b 1 1 get' 'b 2 2 get' 'b 3 1 dns' 'e 4 1 dns' 'e 5 1 get' 'b 6 3 get' 'e 7 2 get' 'e 8 3 get'; do
        read -r phase ts id name <<<"$event"
        echo "{\"ph\":\"$phase\",\"pid\":1,\"tid\":$id,\"ts\":$ts,\"id\":$id,\"cat\":\"c\",\"name\":\"$name\"}"
    done >trace
    as_perfetto_sees trace stack,ts,dur | expect_lines 'get;dns 3000 1000' 'get 1000 4000' \
        'get 2000 5000' 'get 6000 2000'
    [ "$(as_perfetto_sees trace id | sort -u | wc -l)" = 2 ]
    reads_back trace
}

@test "every kind of argument, id and phase reads back" {
    cat >trace <<'EOF'
{"traceEvents":[
{"ph":"M","pid":"GPU","tid":"stream 7","name":"thread_name","args":{"name":"copy"}},
{"ph":"M","pid":1,"name":"process_sort_index","args":{"sort_index":3}},
{"ph":"X","pid":"GPU","tid":"stream 7","ts":-5,"dur":9,"tts":1.5,"tdur":2.001,"name":"a","cname":"red",
 "args":{"i":-3,"big":18446744073709551616,"d":0.5,"padded":1.50,"n":null,"e":{},"l":[[],[true,"x"]]}},
{"ph":"X","pid":-1,"tid":0,"ts":1,"dur":1,"name":"b","args":"__stripped__","file":"b.c","line":4},
{"ph":"B","pid":1,"tid":99999999999,"ts":1,"name":"open"},
{"ph":"i","pid":1,"ts":2,"name":"mark","s":"g"},
{"ph":"C","pid":1,"ts":3,"name":"heap","id":"young","args":{"used":1,"free":2.5,"note":"x"}},
{"ph":"s","pid":1,"ts":3,"name":"f","cat":"c","id":"0x1"},
{"ph":"f","pid":1,"ts":4,"name":"f","cat":"c","id":"0x1","bp":"e"},
{"ph":"n","pid":1,"ts":5,"name":"step","cat":"c","scope":"s","id2":{"global":"g"}}
],"otherData":{"version":2}}
EOF
    reads_back trace
    members() { trace-fmt -q --json | jq -Sc '.otherData, .traceEvents[] | del(.flags, .pid, .tid)' | sort; }
    members <trace >expected
    trace-fmt -q --perfetto trace | members | expect_same cat expected
}

@test "negative times are shifted for Perfetto, and that is told" {
    slices 'early -5 6' >trace
    as_perfetto_sees trace ts,dur | expect_lines '0 6000'
    run -0 trace-fmt --perfetto -o out trace
    expect_in "$output" '5000 ns later'
}

@test "each series of a counter is a track" {
    echo '{"ph":"C","pid":1,"ts":3,"name":"heap","args":{"used":1,"free":"2.5"}}' >trace
    as_perfetto_sees trace name,args.value | expect_lines 'heap used 1' 'heap free 2.5'
}

@test "scheduler slices become the switches and wakings that give them" {
    cat >trace <<'EOF'
# tracer: nop
 <idle>-0 [001] d..2. 1.000001: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=a next_pid=7 next_prio=120
 a-7 [001] d..2. 1.000002: sched_waking: comm=b pid=8 prio=100 target_cpu=001
 a-7 [001] d..2. 1.000003: sched_switch: prev_comm=a prev_pid=7 prev_prio=120 prev_state=R+ ==> next_comm=b next_pid=8 next_prio=100
 b-8 [001] d..2. 1.000005: sched_switch: prev_comm=b prev_pid=8 prev_prio=100 prev_state=D ==> next_comm=swapper/1 next_pid=0 next_prio=120
EOF
    local fields=ts,dur,cpu,tid,name,args.end_state,args.priority,args.waker
    trace-fmt -q --fields type,$fields trace | grep -v ^meta | cut -f 2- | sort >expected
    as_perfetto_sees trace $fields | sort | expect_same cat expected
    reads_back trace
}

@test "samples keep their stacks, weights and threads" {
    printf 'app 7/8 [001] 1.5: 250 cycles:\n\t10 leaf (/bin/app)\n\t20 main (/bin/app)\n\n' >trace
    as_perfetto_sees trace ts,pid,tid,cpu,stack,thread | expect_lines '1500000000 7 8 1 main;leaf app'
    reads_back trace
    printf 'a;b 3\na 2\n' >stacks
    trace-fmt --perfetto stacks | trace-fmt --folded | expect_lines 'a 2' 'a;b 3'
}

@test "a call tree is laid out as a flame graph" {
    printf 'a;b 3\na;c 4\na 2\nd 1\n' | trace-callgraph >tree
    as_perfetto_sees tree stack,dur,self | sort | expect_lines 'a 9 2' 'a;b 3 3' 'a;c 4 4' 'd 1 1'
}

@test "more names than one table holds, nested deeper than one track holds, read back" {
    awk 'BEGIN {
        for (i = 0; i < 270000; i++)
            printf "{\"ph\":\"X\",\"pid\":1,\"name\":\"n%d\",\"ts\":%d,\"dur\":%d}\n", i, i, i < 600 ? 1e6 - 2 * i : 1
    }' >trace
    trace-fmt --perfetto trace | trace-fmt | expect_same trace-fmt trace
}

@test "more pairs of thread and CPU than the reader keeps read back" {
    awk 'BEGIN { for (i = 0; i < 140000; i++)
        printf "t%d 7/%d [%03d] 1.%06d: 1 cycles:\n\t10 leaf (/bin/app)\n\n", i % 1000, 1 + i % 1000, i / 1000, i }' >trace
    trace-fmt --perfetto trace | trace-fmt --fields type,ts,tid,cpu,thread | grep ^sample |
        cmp - <(trace-fmt --fields type,ts,tid,cpu,thread trace | grep ^sample)
}

@test "files joined with cat keep their own threads" {
    for pid in 1 2; do
        printf '{"ph":"M","pid":%d,"name":"thread_name","args":{"name":"t%d"}}\n{"ph":"X","pid":%d,"ts":1,"dur":%d}\n' \
            $pid $pid $pid $pid | trace-fmt --perfetto
    done | trace-fmt --fields type,pid,thread | grep ^slice | expect_lines 'slice 1 t1' 'slice 2 t2'
}

# arrows TRACE: the links that a reader without our own fields finds in the output.
arrows() {
    trace-fmt -q --perfetto "$1" | LC_ALL=C sed 's/\x82\xc7\x0e/\x82\xc7\x0f/g' |
        trace-sql -q --tsv 'select o.name, i.name from flow join slice o on o.id = slice_out
            join slice i on i.id = slice_in order by i.ts' | tail -n +2
}

@test "each link is one arrow, also in a fan-out and when its id is used again" {
    slices 'launch 1 2' 'first 4 2' 'second 7 2' 'again 10 2' 'last 13 2' >trace
    printf '{"ph":"%s","pid":1,"tid":2,"name":"f","id":1,"bp":"e","ts":%d}\n' s 2 f 5 f 8 s 11 f 14 >>trace
    arrows trace | expect_lines 'launch first' 'launch second' 'again last'
    reads_back trace
}

@test "null and numbers in any spelling are annotations, and never JSON text" {
    echo '{"ph":"i","pid":1,"ts":1,"args":{"n":null,"a":1.0,"b":1e-3,"c":18446744073709551615}}' >trace
    as_perfetto_sees trace args | expect_lines '{"n":null,"a":1,"b":0.001,"c":18446744073709551615}'
    trace-fmt --perfetto trace | od -An -v -tx1 | tr -d '\n' >bytes
    run ! grep -E '4a 04 6e 75 6c 6c|4a 03 31 2e 30' bytes
    reads_back trace
}

@test "a null keeps its place in an array" {
    echo '{"ph":"i","pid":1,"ts":1,"args":{"l":[1,null,3]}}' >trace
    as_perfetto_sees trace args | expect_lines '{"l":[1,{"":null},3]}'
    reads_back trace
}

@test "an unfinished slice gets no end, unless more follows on its track" {
    printf '{"ph":"%s","pid":1,"ts":%d,"name":"%s"}\n' B 1 outer B 2 cut E 3 outer B 4 open i 9 mark >trace
    as_perfetto_sees trace name,flags,args | expect_lines 'cut - {"tracepipe.unfinished":true}' \
        'outer - -' 'mark - -' 'open unfinished -'
    run -0 trace-fmt --perfetto -o out trace
    expect_in "$output" 'will show 1 unfinished slice as ending'
    reads_back trace
}

@test "a sample is written as often as it counts, unless that is too often" {
    printf 'a;b 3\na 2\n' >stacks
    as_perfetto_sees stacks stack | LC_ALL=C sort | expect_lines a a 'a;b' 'a;b' 'a;b'
    printf 'a;b 3000000000\n' >stacks
    as_perfetto_sees stacks stack,self | expect_lines 'a;b 3000000000'
    run -0 trace-fmt --perfetto -o out stacks
    expect_in "$output" '--pprof keeps their weights'
}

@test "tracks keep their names and owners" {
    assemble >trace <<EOF
1{ 60{ 1:1 4{ 1:10 2:11 } } }  1{ 60{ 1:2 5:1 2:"Frames" } }  1{ 60{ 1:3 5:2 2:"Paint" } }
1{ 60{ 1:4 2:"load" 8{ } } }
1{ 8:1 10:1 11{ 9:1 11:3 23:"a" } }  1{ 8:2 10:1 11{ 9:2 11:3 } }  1{ 8:3 10:1 11{ 9:4 11:4 30:7 } }
1{ 1{ 1:0 2{ 1:4 11{ 1:1800000 2:1 } } } }
EOF
    local expected=('a Paint 11 -' 'load load 0 -' 'cpu_frequency cpufreq 0 1')
    as_perfetto_sees trace name,track,tid,cpu | expect_lines "${expected[@]}"
    trace-fmt --perfetto trace | trace-fmt --fields name,track,tid,cpu | expect_lines "${expected[@]}"
}

@test "a slice goes under its cause, though that is on another thread" {
    slices 'post 1 9' >trace
    printf '{"ph":"X","pid":1,"tid":%d,"name":"%s","ts":%d,"dur":%d}\n' 3 inside 3 2 >>trace
    printf '{"ph":"%s","pid":1,"tid":%d,"name":"f","id":1,"bp":"e","ts":%d}\n' s 2 2 f 3 3 >>trace
    trace-link trace -o linked
    as_perfetto_sees linked stack | grep -v '^-$' | expect_lines 'post;inside' post
    reads_back linked
}

@test "slices nest the same when too many are open to keep in memory" {
    awk 'BEGIN { for (step = 0; step < 4; step++) for (i = 0; i < 2000; i++)
        printf "{\"ph\":\"%s\",\"pid\":1,\"id\":%d,\"name\":\"%s\",\"ts\":%d}\n",
            step < 2 ? "b" : "e", i, step % 3 ? "inner" : "outer", 2000 * step + i }' >trace
    trace-fmt -m 1M --perfetto trace | LC_ALL=C sed 's/\x82\xc7\x0e/\x82\xc7\x0f/g' |
        trace-fmt --fields stack,dur | LC_ALL=C sort | uniq -c | awk '{ print $1, $2, $3 }' |
        expect_lines '2000 outer 6000000' '2000 outer;inner 2000000'
}
