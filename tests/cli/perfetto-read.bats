# Reading Perfetto's protobuf. generate-protobuf.c explains how the fixtures are spelled.
load common

# Track 1 is process 10, and track 2 its thread 11.
TRACKS='1{ 60{ 1:1 3{ 1:10 6:"app" } } }  1{ 60{ 1:2 5:1 4{ 1:10 2:11 5:"main" } } }'

# slice BEGIN END NAME: the two packets of a slice on that thread.
slice() {
    echo "1{ 8:$1 10:1 11{ 9:1 11:2 23:\"$3\" } }  1{ 8:$2 10:1 11{ 9:2 11:2 } }"
}

# show TYPE FIELDS: the events of one type on standard input.
show() {
    trace-fmt --fields "type,$2" | sed -n "s/^$1\t//p"
}

@test "slices nest on their thread, which has its names" {
    assemble <<<"$TRACKS $(slice 100 900 outer) $(slice 200 300 inner)" |
        show slice ts,dur,self,pid,tid,depth,name,thread,process |
        expect_lines '200 100 100 10 11 1 inner main app' '100 800 700 10 11 0 outer main app'
}

@test "interned data and defaults belong to a sequence, until it clears them" {
    assemble >trace <<EOF
$TRACKS
1{ 10:1 13:1 59{ 11{ 11:2 } } 12{ 1{ 1:1 2:"io" } 1{ 1:2 2:"net" } 2{ 1:1 2:"first" } } }
1{ 8:1 11{ 9:3 10:1 11:2 } 12{ 2{ 1:1 2:"other" } } 10:2 13:1 }
1{ 8:2 10:1 13:2 11{ 9:3 10:1 3[ 1 2 ] } }
1{ 8:3 10:1 13:3 11{ 9:3 10:1 11:2 } 12{ 2{ 1:1 2:"second" } } }
1{ 8:4 10:1 13:2 11{ 9:3 10:1 3:1 11:2 } }
EOF
    show instant ts,tid,cat,name <trace 2>told |
        expect_lines '1 11 - other' '2 11 io,net first' '3 11 - second' '4 11 - second'
    expect_in "$(<told)" '1 name was left out'
}

@test "after a drop, packets that need the lost state are counted and skipped" {
    assemble >trace <<EOF
$TRACKS
1{ 8:1 10:1 13:3 42:1 11{ 9:3 11:2 23:"first" } }
1{ 8:2 10:1 13:2 42:1 11{ 9:3 11:2 23:"void" } }
1{ 8:3 10:1 11{ 9:3 11:2 23:"alone" } }
1{ 8:4 10:1 13:3 11{ 9:3 11:2 23:"afresh" } }
EOF
    show instant name <trace 2>told | expect_lines first alone afresh
    expect_in "$(<told)" '2 events were lost'
}

@test "times come onto the trace's clock through snapshots" {
    assemble >trace <<EOF
1{ 6{ 1{ 1:6 2:5000 } 1{ 1:3 2:1000 } } }
1{ 6{ 1{ 1:6 2:90000 } 1{ 1:3 2:20000 } } }
$TRACKS
1{ 10:1 13:1 59{ 58:64 11{ 11:2 } } 6{ 1{ 1:3 2:2000 } 1{ 1:64 2:7 3:1 4:1000 } } }
1{ 10:1 8:1 11{ 9:3 23:"step" } }
1{ 10:1 8:3500 58:3 11{ 9:3 23:"monotonic" } }
1{ 10:1 8:2 11{ 9:3 23:"step" } }
1{ 10:1 8:20001 58:3 11{ 9:3 23:"resumed" } }
1{ 10:2 8:9500 11{ 9:3 11:2 23:"boot" } }
EOF
    show instant ts,name <trace |
        expect_lines '7000 step' '7500 monotonic' '9000 step' '9500 boot' '90001 resumed'
}

@test "slices of any category nest on a track of their own, described before or after them" {
    assemble >trace <<EOF
1{ 8:1 10:1 11{ 9:1 11:31 22:"a" 23:"load" } }
1{ 8:9 10:2 11{ 9:2 11:31 } }
1{ 60{ 1:31 5:30 2:"Network" } }
1{ 8:2 10:1 11{ 9:1 11:31 22:"b" 23:"lookup" } }
1{ 60{ 1:30 5:1 } }
$TRACKS
1{ 8:2 10:1 11{ 9:2 11:31 } }
EOF
    show slice ts,dur,pid,depth,name,id,flags <trace |
        expect_lines '2 0 10 1 lookup Network@0x1f async' '1 8 10 0 load Network@0x1f async'
}

@test "annotations keep their types and nesting" {
    assemble >trace <<EOF
$TRACKS
1{ 8:1 10:1 13:1 12{ 3{ 1:1 2:"key" } 29{ 1:1 2:"shared" } } 11{ 9:3 11:2
  4{ 1:1 17:1 }  4{ 10:"b" 2:1 }  4{ 10:"i" 4:-7 }  4{ 10:"d" 5:d0.25 }  4{ 10:"p" 7:255 }
  4{ 10:"dict" 11{ 10:"list" 12{ 3:1 } 12{ 6:"two" } } }
  4{ 10:"old" 8{ 1:1 2:"k" 3{ 1:2 4{ 5:3 } 4{ 7:0 } } } }
  4{ 10:"json" 9:"[1, null]" }  4{ 10:"number" 9:"12" }  4{ 10:"broken" 9:"[1" } } }
EOF
    show instant args <trace | jq -c '.[]' |
        expect_lines '"shared"' true -7 0.25 '"0xff"' '{"list":[1,"two"]}' '{"k":[3,false]}' \
            '[1,null]' 12 '"[1"'
}

@test "Chrome's typed arguments have Perfetto's names" {
    assemble >trace <<EOF
$TRACKS
1{ 8:1 10:1 13:1 12{ 4{ 1:1 2:"a.cc" 3:"Post" 4:7 } }
  11{ 9:3 11:2 5{ 1:1 } 1040{ 1:5 2:999 9:1 } 33{ 2:"b.cc" 4:9 } 1999{ 1:1 } } }
EOF
    show instant file,line,args.task.posted_from.function_name,args.sequence_manager_task <trace 2>told |
        expect_lines 'b.cc 9 Post {"priority":"NORMAL_PRIORITY","queue_name":999}'
    expect_in "$(<told)" '2 typed arguments that this version cannot decode were left out'
}

@test "counters are summed and scaled, and thread time goes to the slice" {
    assemble >trace <<EOF
$TRACKS
1{ 60{ 1:3 5:2 8{ 1:1 4:1000 5:1 } } }
1{ 60{ 1:4 5:1 2:"bytes" 8{ 4:10 5:1 } } }
1{ 60{ 1:5 5:1 2:"load" 8{ } } }
1{ 10:1 13:1 59{ 11{ 11:2 31:3 } } }
1{ 8:1 10:1 11{ 9:1 23:"work" 12:50 } }
1{ 8:2 10:1 11{ 9:4 11:4 30:3 } }
1{ 8:3 10:1 11{ 9:4 11:4 30:-1 } }
1{ 8:9000 10:1 11{ 9:2 12:4 45:5 46:d0.5 } }
EOF
    show counter ts,pid,name,args.value <trace |
        expect_lines '2 10 bytes 30' '3 10 bytes 20' '9000 10 load 0.5'
    show slice name,tdur <trace | expect_lines 'work 4000'
}

@test "a flow starts at its earliest slice, whatever the order in the file" {
    assemble >trace <<EOF
$TRACKS
1{ 8:3000 10:1 11{ 9:3 11:2 48:f7 } }
1{ 8:2000 10:2 11{ 9:3 11:2 36:7 } }
1{ 8:1000 10:3 11{ 9:3 11:2 47:f7 } }
1{ 8:4000 10:3 11{ 9:3 11:2 47:f7 } }
EOF
    trace-fmt --json trace | jq -r '.traceEvents[] | select(.name == "flow") | "\(.ts) \(.ph) \(.bp)"' |
        expect_lines '1 s null' '2 t null' '3 f e' '4 s null'
}

@test "legacy events count microseconds from their thread's descriptor" {
    assemble >trace <<EOF
1{ 10:1 13:1 44{ 1:10 2:11 6:100 } 12{ 2{ 1:1 2:"whole" } } }
1{ 10:1 11{ 1:1 6{ 1:1 2:88 3:2 } } }
1{ 10:1 11{ 1:4 23:"fetch" 22:"net" 6{ 2:98 10:255 } } }
1{ 10:1 11{ 16:200 23:"mark" 6{ 2:82 18:20 19:21 } } }
1{ 10:1 11{ 1:5 23:"fetch" 22:"net" 6{ 2:101 10:255 } } }
EOF
    trace-fmt --fields ts,dur,pid,tid,type,name,id trace |
        expect_lines '101000 2000 10 11 slice whole -' '105000 5000 10 11 slice fetch 0xff' \
            '200000 - 20 21 instant mark -'
}

@test "plain and compact scheduler events give the same slices" {
    local tree='1{ 2{ 1{ 1:10 3:"app" 3:"-v" } 2{ 1:11 3:10 } } }'
    assemble >plain <<EOF
1{ 1{ 1:1
  2{ 1:100 2:0 4{ 2:0 4:0 5:"main" 6:11 7:120 } }
  2{ 1:150 2:11 20{ 1:"helper" 2:12 } }
  2{ 1:200 2:11 4{ 1:"main" 2:11 4:1 5:"helper" 6:12 7:110 } }
  2{ 1:500 2:12 4{ 1:"helper" 2:12 4:2 5:"swapper/1" 6:0 7:120 } } } }
$tree
EOF
    assemble >compact <<EOF
1{ 1{ 1:1 4{ 5:"main" 5:"helper" 5:"swapper/1"
  1[ 100 100 300 ] 2[ 0 1 2 ] 3:11 3[ 12 0 ] 4[ 120 110 120 ] 6[ 0 1 2 ]
  7[ 150 ] 8[ 12 ] 9[ 1 ] 10[ 110 ] 11[ 1 ] } } }
$tree
EOF
    for form in plain compact; do
        show sched ts,dur,cpu,pid,tid,name,args.end_state,args.priority <$form |
            expect_lines '100 100 1 10 11 main S 120' '200 300 1 12 12 helper D 110'
        show state name,ts,dur,tid,args.waker <$form | grep runnable |
            expect_lines 'runnable 150 50 12 11'
    done
}

@test "a bundle that follows lost events cuts the slice that ran before them" {
    assemble >trace <<EOF
1{ 1{ 1:0 2{ 1:100 4{ 5:"a" 6:11 } } 2{ 1:150 2:11 3{ 2:"note" } } } }
1{ 1{ 1:0 3:1 2{ 1:900 4{ 2:12 4:1 6:0 } } } }
EOF
    show sched tid,ts,dur,flags <trace 2>told | expect_lines '11 100 50 unfinished'
    expect_in "$(<told)" '1 event was lost'
}

@test "markers pair across CPUs, though the end comes first and names no process" {
    assemble >trace <<EOF
1{ 1{ 1:0 2{ 1:500 2:11 3{ 2:"E" } } 2{ 1:600 11{ 1:1800000 2:0 } } 2{ 1:700 9999{ 1:1 } } } }
1{ 1{ 1:1 2{ 1:100 2:11 3{ 2:"B|10|draw" } } } }
EOF
    trace-fmt --fields ts,dur,pid,tid,name,args.value trace 2>told |
        expect_lines '100 400 10 11 draw -' '600 - 0 0 cpu_frequency 1800000'
    expect_in "$(<told)" '1 record of a type'
}

@test "samples have their stacks, event and period" {
    assemble >trace <<EOF
1{ 10:1 13:1 59{ 12{ 1{ 4:10 1:500 } } } 12{
  5{ 1:1 2:"main" } 17{ 1:1 2:"lib" } 17{ 1:2 2:"libc.so" } 19{ 1:1 7:1 7:2 }
  6{ 1:1 2:1 3:1 } 6{ 1:2 3:1 4:64 } 7{ 1:1 2:1 2:2 } } }
1{ 8:1 10:1 66{ 1:3 2:10 3:11 4:1 } }
1{ 8:2 10:1 66{ 1:3 17:6 } }
1{ 10:1 44{ 1:10 2:12 6:100 } }
1{ 10:1 54{ 1[ 1 1 ] 2[ 5 5 ] } }
EOF
    show sample ts,self,tid,cpu,cat,stack <trace 2>told | expect_lines \
        '1 500 11 3 cycles main;[libc.so]' '105000 500 12 - cycles main;[libc.so]' \
        '110000 500 12 - cycles main;[libc.so]'
    expect_in "$(<told)" '6 samples were lost'
}

@test "a V8 profile in legacy events gives samples, once" {
    assemble >trace <<EOF
$TRACKS
1{ 8:1000 10:1 11{ 11:2 23:"Profile" 6{ 2:80 6:1 } 4{ 10:"data" 11{ 10:"startTime" 4:1 } } } }
1{ 8:9000 10:1 11{ 11:2 23:"ProfileChunk" 6{ 2:80 6:1 } 4{ 10:"data"
  11{ 10:"timeDeltas" 9:"[2,3]" }
  11{ 10:"cpuProfile" 11{ 10:"samples" 9:"[2,2]" } 11{ 10:"nodes"
    12{ 11{ 10:"id" 4:1 } 11{ 10:"callFrame" 11{ 10:"functionName" 6:"(root)" } } }
    12{ 11{ 10:"id" 4:2 } 11{ 10:"parent" 4:1 } 11{ 10:"callFrame" 11{ 10:"functionName" 6:"fib" } } }
} } } } }
EOF
    show sample ts,tid,name <trace | expect_lines '3000 11 fib' '6000 11 fib'
    trace-fmt --perfetto trace | show sample ts | expect_lines 3000 6000
}

@test "compressed packets are read in place" {
    assemble <<<"1{ 50z{ $TRACKS $(slice 1 2 zlib) } } 1{ 133Z{ $(slice 3 4 zstd) } }" |
        show slice name | expect_lines zlib zstd
}

@test "a cut gives every whole packet, and status 3 unless it falls between two" {
    assemble <<<"$TRACKS $(slice 1 2 whole)" >first
    assemble <<<'1{ 8:3 10:1 11{ 9:3 11:2 23:"last" } }' | cat first - >trace
    for ((size = $(wc -c <first) + 1; size < $(wc -c <trace); size++)); do
        head -c $size trace >part
        run -3 trace-fmt --fields type,name -o got part
        expect_in "$output" "part:$(wc -c <first): the input ends inside a packet"
        grep -v ^meta got | expect_lines 'slice whole'
    done
    show slice name <first | expect_lines whole
}

@test "reading resumes after stray bytes and bad packets" {
    {
        assemble <<<"$TRACKS $(slice 1 2 before) 1{ 11:\"garbled\" } 1{ 50:\"garbled\" }"
        assemble <<<'1{ 11{ 9:3 23:"no time" } } 1{ 1{ 4{ 1[ 1 2 ] 3[ ] } } }'
        printf 'stray\n\3ab'
        assemble <<<"$(slice 3 4 after)"
    } >trace
    run -3 trace-fmt --fields type,name -o got trace
    grep -v ^meta got | expect_lines 'slice before' 'slice after'
    expect_in "$output" '3 cut or invalid events'
    expect_in "$output" '2 damaged parts'
}

@test "a packet that claims more than the limit is refused" {
    { assemble <<<"$TRACKS" && printf '\n\377\377\377\377\17'; } >trace
    run -2 trace-fmt trace
    expect_in "$output" 'a packet is larger than the limit of 64 MiB'
}

@test "a packet that expands past the limit is refused" {
    { printf '1{ 133Z{ 1:"' && head -c 65M /dev/zero | tr '\0' x && echo '" } }'; } | assemble >trace
    run -2 trace-fmt trace
    expect_in "$output" 'a compressed packet expands past the limit of 64 MiB'
}

@test "annotations that nest past the limit are refused" {
    assemble <<<"1{ 8:1 11{ 4{ $(printf '12{%.0s' {1..1001}) $(printf '}%.0s' {1..1004})" >trace
    run -2 trace-fmt trace
    expect_in "$output" 'arguments nest deeper'
}

@test "text that starts with a blank line is not taken for a packet" {
    printf '\n[{"ph":"i","ts":1,"pid":1,"name":"json"}]' | show instant name | expect_lines json
}

@test "a pprof profile is not taken for packets" {
    echo 'a;b 3' | trace-fmt --pprof -o profile
    trace-fmt --folded profile | expect_lines 'a;b 3'
}

@test "a bundle of more events than the limit is refused" {
    local column
    column=$(head -c 1048577 /dev/zero | sed 's/./1 /g')
    assemble <<<"1{ 1{ 4{ 7[ $column ] 8[ $column ] } } }" >trace
    run -2 trace-fmt trace
    expect_in "$output" 'more than the limit of 1048576 events'
}

@test "a rename without a pid is of the thread that wrote it" {
    assemble <<<'1{ 1{ 1:0 2{ 1:1 2:7 236{ 2:"sh" 3:"web" } } 2{ 1:2 2:7 3{ 2:"I|7|mark" } } } }' |
        show instant tid,thread,name | expect_lines '7 web task_rename' '7 web mark'
}

# Descriptors, as Chrome writes them after its events. Job is the extension 1500 of TrackEvent.
TYPES='1{ 72{ 1{ 1{ 2:"app"
  4{ 1:"Job" 4{ 1:"Kind" 2{ 1:"SLOW" 2:4 } }
    2{ 1:"kind" 3:1 4:1 5:14 6:".app.Job.Kind" }  2{ 1:"steps" 3:2 4:3 5:18 }
    2{ 1:"next" 3:3 4:1 5:11 6:".app.Job" }  2{ 1:"key" 3:4 4:1 5:12 }
    2{ 1:"notes" 3:5 4:3 5:11 6:".perfetto.protos.DebugAnnotation" } }
  7{ 1:"job" 2:".perfetto.protos.TrackEvent" 3:1500 4:1 5:11 6:".app.Job" } } } } }'

@test "typed arguments are decoded from descriptors that follow them, in a file or a pipe" {
    assemble >trace <<EOF
$TRACKS
1{ 8:1 10:1 11{ 9:3 11:2 27{ 1:1 } 1500{ 2[ 1 4 ] 1:4 2:3 3{ 1:9 } 4:"abcd" 5{ 10:"n" 4:7 } }
  4{ 10:"typed" 16:".app.Job" 14{ 1:4 } } } }
$TYPES
EOF
    local job='{"kind":"SLOW","steps":[-1,2,-2],"next":{"kind":9},"key":"YWJjZA==","n":7}'
    local fields=args.job,args.typed.kind,args.chrome_legacy_ipc.message_class
    trace-fmt --strict --fields type,$fields trace | grep ^instant |
        expect_lines "instant $job SLOW CLASS_AUTOMATION"
    gzip <trace | show instant $fields | expect_lines "$job SLOW CLASS_AUTOMATION"
}

@test "looking ahead in a pipe that is too long for memory loses nothing" {
    assemble <<<"$TRACKS 1{ 8:1 10:1 11{ 9:3 11:2 1500{ 1:4 } } }" >trace
    { printf '1{ 33:"' && head -c 9M /dev/zero | tr '\0' x && echo '" }'; } | assemble >>trace
    assemble <<<"1{ 50z{ $TYPES 1{ 8:2 10:1 11{ 9:3 11:2 1500{ 1:4 } } } } }" >>trace
    gzip -1 <trace | show instant ts,args.job.kind | expect_lines '1 SLOW' '2 SLOW'
}

@test "a track has its descriptor's name, or else its first event's" {
    assemble >trace <<EOF
$TRACKS
1{ 60{ 1:3 5:1 2:"Network" } }  1{ 60{ 1:3 2:"" } }  1{ 60{ 1:4 5:2 } }
1{ 60{ 1:2 4{ 1:10 2:11 5:"" } } }
1{ 8:1 10:1 11{ 9:3 11:3 23:"a" } }  1{ 8:2 10:1 11{ 9:3 11:4 23:"b" } }
1{ 8:3 10:1 11{ 9:3 11:4 23:"c" } }  1{ 8:4 10:1 11{ 9:3 11:2 23:"d" } }
1{ 8:5 10:1 11{ 9:3 23:"e" } }
EOF
    show instant name,track,pid,thread <trace |
        expect_lines 'a Network 10 -' 'b b 10 main' 'c b 10 main' 'd - 10 main' 'e Default Track 0 -'
}

@test "atrace's async events and counters lie on named tracks" {
    assemble >trace <<EOF
1{ 1{ 1:0 2{ 1:1 2:11 3{ 2:"G|10|net|fetch|7" } } 2{ 1:2 2:11 3{ 2:"N|10|net|retry" } }
  2{ 1:3 2:12 3{ 2:"H|10|net|7" } } 2{ 1:4 2:11 3{ 2:"C|10|queue|3" } } } }
EOF
    trace-fmt --fields type,name,track,flags trace | sort |
        expect_lines 'counter queue queue -' 'instant retry net async' 'slice fetch net async'
}

@test "other ftrace events are instants with their fields" {
    assemble >trace <<EOF
1{ 10:1 12{ 26{ 1:5 2:"io_schedule" } } 1{ 1:2
  11{ 1:65536 2{ 1:"my_probe" 2{ 1:"size" 3:1 5:4 } } }
  2{ 1:1 2:7 18{ 1:8 2:5 3:1 } }  2{ 1:2 2:7 65536{ 1:64 } }
  2{ 1:3 2:7 327{ 1:"old_probe" 2{ 1:"delta" 4:-2 } } } } }
EOF
    show instant cpu,tid,cat,name,args <trace | expect_lines \
        '2 7 ftrace sched_blocked_reason {"pid":8,"caller":"io_schedule","io_wait":1}' \
        '2 7 ftrace my_probe {"size":64}' '2 7 ftrace old_probe {"delta":-2}'
}

# run_on CPU BEGIN END TID NAME [STATE]: a bundle in which that thread runs.
run_on() {
    echo "1{ 1{ 1:$1 2{ 1:$2 4{ 2:0 5:\"$5\" 6:$4 } } 2{ 1:$3 2:$4 4{ 2:$4 4:${6:-1} 6:0 } } } }"
}

@test "a thread is in the process of the one that made it, though that is learned late" {
    assemble >trace <<EOF
1{ 1{ 1:0 2{ 1:10 2:21 235{ 1:22 2:"pool" 3:65536 } } } } $(run_on 0 20 30 22 pool)
1{ 8:40 2{ 1{ 1:20 3:"server" } 2{ 1:21 3:20 } } }
EOF
    show sched tid,pid,process <trace | expect_lines '22 20 server'
}

@test "a tid that is used again is another thread" {
    assemble >trace <<EOF
1{ 8:1 2{ 1{ 1:20 3:"server" } 1{ 1:30 3:"shell" } 2{ 1:22 3:20 } } }
$(run_on 1 60 70 22 second) $(run_on 0 10 20 22 first)
1{ 1{ 1:0 2{ 1:15 2:22 3{ 2:"I|20|early" } } 2{ 1:50 2:30 235{ 1:22 2:"second" 3:65536 } } } }
1{ 1{ 1:1 2{ 1:65 2:22 3{ 2:"late" } } } }
EOF
    show sched ts,tid,pid,name <trace | expect_lines '10 22 20 first' '60 22 30 second'
    show instant name,pid <trace | grep -v task_newtask | expect_lines 'early 20' 'late 30'
}

@test "programs in pid namespaces have the ids that they have outside" {
    assemble >trace <<EOF
1{ 10:2 79:500 60{ 1:11 4{ 1:1 2:2 } } }  1{ 10:3 79:600 60{ 1:21 4{ 1:1 2:1 } } }
1{ 10:2 8:1 11{ 9:1 11:11 23:"web" } }  1{ 10:3 8:2 11{ 9:1 11:21 23:"db" } }
1{ 10:2 8:3 11{ 9:2 11:11 } }  1{ 10:3 8:9 11{ 9:2 11:21 } }
1{ 2{ 1{ 1:500 6:1 } 2{ 1:501 3:500 4:2 } 1{ 1:600 6:40 6:1 } } }
1{ 1{ 1:0 2{ 1:20 2:501 3{ 2:"B|1|marked" } } 2{ 1:25 2:501 3{ 2:"E|1" } } } }
EOF
    show slice name,pid,tid,dur <trace | expect_lines 'web 500 501 2' 'db 600 600 7' 'marked 500 501 5'
}

@test "each machine has its own CPUs and threads, and its clock is brought onto the host's" {
    assemble >trace <<EOF
$(run_on 0 100 300 7 host)
$(run_on 0 5200 5400 7 guest | sed 's/^1{/1{ 98:9/')
1{ 98:9 107{ 1{ 2{ 1{ 1:6 2:5010 } } 3{ 1{ 1:6 2:20 } } } 1{ 2{ 1{ 1:6 2:5030 } } 3{ 1{ 1:6 2:40 } } } } }
EOF
    trace-fmt --strict --fields type,ts,dur,name,input trace | grep ^sched |
        expect_lines 'sched 100 200 host 1' 'sched 200 200 guest trace, machine 9'
}

@test "no wait is known before all CPUs of a ring buffer have data" {
    assemble >trace <<EOF
$(run_on 0 100 200 5 a) $(run_on 0 950 960 5 a) $(run_on 0 980 990 5 a)
1{ 1{ 1:0 2{ 1:150 2:5 3{ 2:"B|5|its end is gone" } } } }
1{ 1{ 1:1 10:900 } }
EOF
    trace-fmt --fields type,name,ts,dur trace 2>told | grep -E '^(state|slice)' | cut -f2- | expect_lines \
        'running 100 100' 'running 950 10' 'sleeping 960 20' 'running 980 10' 'sleeping 990 0'
    expect_in "$(<told)" '1 event was lost'
}

@test "task states follow the kernel's version" {
    local runs
    runs="$(run_on 0 1 2 5 a 64) $(run_on 0 3 4 6 b 130) $(run_on 0 5 6 7 c 512)"
    assemble <<<"1{ 45{ 1{ 3:\"4.9.0\" } } } $runs" | show sched args.end_state | expect_lines x DK P
    assemble <<<"$(run_on 0 1 2 5 a 64) 1{ 45{ 1{ 3:\"6.1.0\" } } }" | show sched args.end_state |
        expect_lines P
}

@test "a sample weighs the rise of its CPU's counter" {
    assemble >trace <<EOF
1{ 8:1 10:1 66{ 1:0 2:10 3:11 6:400 } }  1{ 8:2 10:1 66{ 1:1 2:10 3:12 6:70 } }
1{ 8:3 10:1 66{ 1:0 2:10 3:11 6:1000 } }
EOF
    show sample ts,self <trace | expect_lines '1 400' '2 70' '3 600'
}

@test "a thread's own slices and its atrace slices do not end each other" {
    local markers='1{ 1{ 1:0 2{ 1:21 2:11 3{ 2:"B|10|crosses" } } 2{ 1:29 2:11 3{ 2:"E|10" } }
        2{ 1:41 2:11 3{ 2:"B|10|inside" } } 2{ 1:42 2:11 3{ 2:"E|10" } } } }'
    local slices
    slices="$(slice 20 28 first) $(slice 40 48 second) $markers"
    assemble <<<"1{ 60{ 1:2 4{ 1:10 2:11 } } } $slices" | show slice name,ts,dur,depth |
        expect_lines 'first 20 8 0' 'crosses 21 8 1' 'inside 41 1 1' 'second 40 8 0'
    # This descriptor asks for a track apart from the system's.
    assemble <<<"1{ 60{ 1:2 4{ 1:10 2:11 } 9:1 } } $slices" | show slice name,ts,dur,depth |
        expect_lines 'first 20 8 0' 'crosses 21 8 0' 'inside 41 1 0' 'second 40 8 0'
}

@test "an async marker that begins again while it is open is one slice" {
    assemble >trace <<EOF
1{ 1{ 1:0 2{ 1:1 2:11 3{ 2:"S|10|lock|7" } } 2{ 1:2 2:11 3{ 2:"S|10|lock|7" } }
  2{ 1:5 2:11 3{ 2:"F|10|lock|7" } } } }
EOF
    trace-fmt --strict --fields name,ts,dur trace | expect_lines 'lock 1 4'
}

@test "a legacy event's bind id links it" {
    assemble >trace <<EOF
$TRACKS
1{ 8:1000 10:1 11{ 11:2 23:"post" 6{ 2:88 3:1 8:5 13:2 } } }
1{ 8:5000 10:1 11{ 11:2 23:"run" 6{ 2:88 3:1 8:5 13:1 } } }
EOF
    trace-sql --tsv 'select o.name, i.name from flow join slice o on o.id = slice_out
        join slice i on i.id = slice_in' trace | tail -n +2 | expect_lines 'post run'
}

@test "a thread's CPU clock is the counter thread_time in SQL" {
    assemble >trace <<EOF
1{ 60{ 1:1 4{ 1:5 2:6 } } }  1{ 60{ 1:2 5:1 8{ 1:1 } } }
1{ 8:1000 10:1 11{ 9:1 11:1 23:"task" 31:2 12:70 } }  1{ 8:2000 10:1 11{ 9:2 11:1 31:2 12:300 } }
EOF
    trace-sql --tsv 'select tid, t.name, ts, cast(value as int) as ns from counter
        join thread_counter_track t on t.id = track_id join thread using (utid)' trace |
        expect_lines 'tid name ts ns' '6 thread_time 1000 70' '6 thread_time 2000 300'
}
