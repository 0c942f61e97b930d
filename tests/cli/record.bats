#!/usr/bin/env bats
# trace-record and the runtime, on programs built as their users would build them.
# shellcheck disable=SC2016,SC2094,SC2154

load common
load record

setup_file() {
    export TRACED=$BATS_FILE_TMPDIR/traced
    build cc "$TRACED" -O2 -D_GNU_SOURCE "$PROGRAMS/traced.c"
}

# Prints how many slices of the trace have that name.
count_of() {
    trace-fmt -q --fields name "$2" | grep -cx "$1"
}

@test "the command is a slice with its exit status, and exits as it did" {
    run -3 trace-record -o t --name job -- sh -c 'exit 3'
    trace-fmt --fields name,cat,args.exit t | expect_lines 'job command 3'
    run -143 trace-record -o t -- /bin/sh -c 'kill $$'
    trace-fmt --fields name,args.exit,args.signal t | expect_lines 'sh 143 15'
    run -143 trace-record -o t -- /bin/sh -c 'exit 143'
    trace-fmt --fields name,args.exit,args.signal t | expect_lines 'sh 143 -'
}

# bats test_tags=native
@test "a command and a step have their CPU time and peak memory, children included" {
    trace-record -o t -- sh -c 'trace-record --name busy -- sh -c "\"$TRACED\" burn 50; true"
        trace-record --name large -- dd if=/dev/zero of=/dev/null bs=40M count=1 status=none'
    trace-fmt --fields name,tdur t | awk '$1 ~ /^(busy|sh)$/ { print $1, ($2 >= 5e7 && $2 < 5e9) }' |
        expect_lines 'busy 1' 'sh 1'
    trace-fmt --fields name,args.max_rss t | awk '$1 ~ /^(large|sh)$/ { print $1, ($2 >= 40 * 2^20 && $2 < 2^30) }' |
        expect_lines 'large 1' 'sh 1'
    # The recorder's own memory does not count, though the command starts as its fork.
    [ -n "$SANITIZE" ] || [ "$(trace-record -- true | trace-fmt --fields args.max_rss)" -lt 8000000 ]
}

@test "a recording says how many events it has, and what they cost" {
    for option in --quiet --min-dur=1s; do
        trace-record $option -- "$TRACED" scopes 1000 | trace-fmt --json |
            jq -c '.tracepipe_overhead | [.events, .cost_ns > 0, .cost_ns < .total_ns]' |
            expect_lines '[4000,true,true]'
    done
}

# bats test_tags=native
@test "a gate cannot judge a run that is mostly recording, also after a filter or with no command" {
    trace-record -- "$TRACED" scopes 100000 | trace-filter --name inner -o filtered
    TRACEPIPE_OUTPUT=served "$TRACED" scopes 100000
    for trace in filtered served; do
        run -2 trace-diff --fail-over 10% $trace $trace
        expect_in "$output" 'recording'
    done
}

@test "its own failures and a command that cannot run have the statuses of env" {
    run -127 trace-record -o t -- ./absent
    expect_in "$output" 'absent: cannot run: No such file'
    run -126 trace-record -o t -- /
    run -125 trace-record -o no/such/directory -- touch ran
    run -125 trace-record --keep 2 -o t -- touch ran
    run -125 trace-record
    [ ! -e ran ]
    run -125 trace-record -o /dev/full -- sh -c 'sleep 0.1; touch ran'
    expect_in "$output" 'No space left'
    [ -e ran ]
}

# bats test_tags=native
@test "the command's output goes to standard error only while the trace takes its place" {
    echo text | trace-record -- cat >t 2>errors
    expect_lines text <errors
    echo text | trace-record -o t -- cat | expect_lines text
}

# bats test_tags=native
@test "the command inherits descriptors and signal dispositions unchanged" {
    trap '' USR1
    local show='ls /proc/self/fd; grep -E "^Sig(Ign|Blk)" /proc/self/status'
    sh -c "$show" >plain
    trace-record -o t -- sh -c "$show" | diff plain -
    trace-record -o t -- "$TRACED" errno 100000
}

@test "signals are passed on" {
    trace-record -o t -- sh -c 'trap "exit 9" TERM; touch up; while sleep 0.01; do :; done' &
    await test -e up
    kill $!
    wait $! || [ $? = 9 ]
    trace-fmt --fields args.exit t | expect_lines 9
}

# bats test_tags=native
@test "a signal reaches the command once, whether sent to the recorder or to its group" {
    # The first word says whether the command leaves the group.
    for sending in '0 kill -USR1 $!' '0 kill -USR1 -- -$!' '1 kill -USR1 -- -$!'; do
        rm -f up
        setsid trace-record -o t -- "$TRACED" signals "${sending%% *}" >count &
        await test -e up
        # A signal that is sent by name must find the recorder alone.
        pgrep -g $! -f trace-record | expect_lines $!
        eval "${sending#* }"
        wait $!
        expect_lines 1 <count
    done
}

@test "a recorder that cannot start, or cannot run its command, changes no file" {
    echo precious >t
    run -127 trace-record -o t -- ./absent
    run -125 trace-record --sample=2000000000 -o t -- true
    run -125 bash -c 'ulimit -f 100; trace-record -o t -- true'
    expect_lines precious <t
    run -127 trace-record -o new -- ./absent
    [ ! -e new ]
}

@test "the client and server example has every kind of event" {
    build cc example "$ROOT/examples/client-server.c"
    trace-record -o t -- ./example 20 | expect_lines '20 requests found 14312 primes'
    trace-fmt --strict --fields type,name,flags t | grep -v meta | sort | uniq -c | sed 's/^ *//' | expect_lines \
        '40 counter in flight -' '40 flow queued request -' '2 instant ready important' '1 slice ask -' \
        '20 slice count primes -' '1 slice example -' '20 slice handle -' '42 slice receive -' \
        '20 slice request async' '40 slice send important' '20 slice submit -'
}

@test "the steps of a script nest, and keep their standard output" {
    trace-record -o t -- "$ROOT/examples/steps.sh" | matches 'check failed'
    trace-fmt --strict --fields depth,name,args.exit t | expect_lines \
        '1 prepare 0' '2 compile 0' '2 link 0' '1 build 0' '1 check 1' '0 steps.sh 0'
    trace-record -o t -- trace-record -- echo text | expect_lines text
}

@test "steps that run side by side keep their own lengths" {
    trace-record -o t -- sh -c 'trace-record --name slow -- sh -c "touch up; sleep 0.2" &
        timeout 20 sh -c "until test -e up; do sleep 0.01; done"; trace-record --name quick -- true; wait'
    trace-fmt --strict --fields name,flags t | expect_lines 'quick -' 'slow -' 'sh -'
}

@test "a crash loses nothing, and open scopes are unfinished" {
    for death in '9 137' '11 139' '0 7'; do
        ASAN_OPTIONS=handle_segv=0 run "-${death#* }" \
            trace-record -o t -- "$TRACED" die 50000 "${death% *}"
        expect_in "$output" '1 slice has no end'
        [ "$(count_of inner t)" = 50000 ]
        trace-fmt -q --fields name,flags,args.signal t | grep doomed |
            expect_lines "doomed unfinished ${death% *}"
    done
}

# bats test_tags=native
@test "many threads, short threads and short processes lose nothing" {
    trace-record -o t -- "$TRACED" crowd 5000
    [ "$(count_of inner t)" = 320000 ]
    trace-record -o t -- "$TRACED" churn 4000
    [ "$(count_of inner t)" = 4000 ]
    ASAN_OPTIONS=detect_leaks=0 trace-record -o t -- "$TRACED" forks 300
    trace-fmt --strict --fields name,pid t | grep child | sort -u | wc -l | expect_lines 300
}

# bats test_tags=native
@test "an exec ends the scopes of the former program" {
    trace-record -q -o t -- "$TRACED" replace 0
    trace-fmt -q --fields name,depth,flags t |
        expect_lines 'before 0 unfinished' 'inner 1 -' 'outer 0 -' 'traced 0 -'
}

@test "a traced program that outlives the command is waited for" {
    trace-record -o t -- sh -c 'sleep 0.3 | "$TRACED" pause 5 >/dev/null &
        timeout 20 sh -c "until trace-fmt --raw t 2>&1 | grep -q early; do sleep 0.01; done"'
    [ "$(count_of inner t)" = 5 ]
}

# bats test_tags=native
@test "a program that is put in the background is recorded, and a daemon is not waited for" {
    for start in '"$TRACED" scopes 5 &' '(sleep 0.1; "$TRACED" scopes 5) &'; do
        trace-record -o t -- sh -c "$start"
        [ "$(count_of inner t)" = 5 ]
    done
    trace-record -o t -- sh -c '(timeout 20 sh -c "until test -e ended; do sleep 0.02; done"
        "$TRACED" scopes 5) 2>said &'
    touch ended
    await grep -q 'traced: not recording: the recording has ended' said
}

# bats test_tags=native
@test "a program is recorded in little address space, or says that it is not" {
    [ -z "$SANITIZE" ] || skip 'the sanitizers need terabytes of address space'
    trace-record -o t -- bash -c 'ulimit -v 20000; "$TRACED" scopes 5'
    [ "$(count_of inner t)" = 5 ]
    (ulimit -v 300000 && trace-record -o t -- "$TRACED" scopes 5)
    [ "$(count_of inner t)" = 5 ]
    run -0 trace-record -o t -- bash -c 'ulimit -v 6000; "$TRACED" scopes 5'
    expect_in "$output" 'traced: not recording: out of address space'
    run -0 trace-record -o t -- "$TRACED" cramped 5
    expect_in "$output" 'traced: not recording all events: out of address space'
    expect_in "$output" '20 events were dropped'
}

# bats test_tags=native
@test "threads that start after the program has confined itself are recorded" {
    trace-record -o t -- "$TRACED" confined 5
    [ "$(count_of inner t)" = 20 ]
}

@test "times agree with the program's own clock, with or without the counter" {
    for option in --quiet --no-counter; do
        trace-record $option -o t -- "$TRACED" clock 50
        trace-fmt --fields name,ts,args.before,args.after t |
            awk '$1 == "reading" && $2 > $3 - 2000 && $2 < $4 + 2000' | wc -l | expect_lines 50
    done
}

@test "under --drop, written and dropped add up and scopes still pair" {
    trace-record --drop -- sh -c '"$TRACED" scopes 500000; touch finished' |
        { await test -e finished && cat; } >t
    run -0 --separate-stderr trace-fmt --fields name,depth,flags t
    [[ $stderr =~ ^trace-fmt:\ ([0-9]+)\ events\ were\ dropped[a-z\ ]*$ ]]
    [ $((BASH_REMATCH[1] + 2 * $(grep -cE $'^(inner\t1|outer\t0)\t-' <<<"$output"))) = 2000000 ]
}

# bats test_tags=native
@test "a wait for a full ring is a slice of its own, and in no scope's self time" {
    trace-record -- "$TRACED" scopes 500000 | { sleep 0.7 && cat; } >t
    trace-fmt -q --fields name,self t | awk -F'\t' '
        $1 == "inner" { inner++ }
        $1 != "traced" && $2 > longest { longest = $2; name = $1 }
        $1 ~ /^(inner|outer)$/ && $2 > 2e8 { charged++ }
        END { print inner, name, charged + 0 }' | expect_lines '500000 [ring wait] 0'
    trace-filter t 2>&1 >/dev/null | matches 'waited for a full ring'
}

@test "a burst of calls fits the ring, even if the recorder does not run meanwhile" {
    build cc words -O2 -finstrument-functions "$ROOT/examples/word-count.c"
    trace-record -o t -- sh -c 'kill -STOP $PPID; timeout 10 ./words 2; kill -CONT $PPID'
    [ "$(count_of make_words t)" = 2 ]
    trace-filter --strict -o /dev/null t
}

@test "sites in a signal handler are recorded too" {
    trace-record -o t -- "$TRACED" interrupted 300000 >signals
    [ "$(count_of handler t)" = "$(<signals)" ]
    [ "$(count_of inner t)" = 300000 ]
    trace-fmt -q --raw --fields pid,ts t | awk '$2 != "-" { if ($2 < last[$1]) exit 1; last[$1] = $2 }'
}

@test "a handler that leaves a site by longjmp does not end the recording" {
    trace-record -o t -- "$TRACED" jumps 1000
    [ "$(count_of inner t)" = 1000 ]
}

@test "--min-dur drops short scopes with their marks" {
    trace-record --min-dur 200ms -- "$TRACED" lengths 2 | trace-fmt --strict --fields name |
        expect_lines kept counter counter long traced
}

@test "a string past the limit is cut, and that is told" {
    run -0 trace-record -o t -- "$TRACED" detail 5000
    expect_in "$output" 'was cut'
    trace-fmt -q --fields args.detail t | matches -xE '0{4096}'
}

# bats test_tags=native
@test "rotated parts are read as one input, and --keep bounds them" {
    mkdir all some
    trace-record -o all/t.trace --rotate 100K -- "$TRACED" scopes 100000
    [ -e all/t.003.trace ]
    [ "$(count_of inner all)" = 100000 ]
    [ "$(trace-fmt -q --fields pid,flags all | sort -u | wc -l)" = 2 ]
    trace-record -o some/t.trace --rotate 100K --keep 2 -- "$TRACED" scopes 100000
    [ "$(find some -type f -size -130k | wc -l)" = 2 ]
    [ "$(find some -type f | wc -l)" = 2 ]
    trace-fmt -q --fields name,thread some | grep inner | sort -u | expect_lines 'inner traced'
}

# bats test_tags=native
@test "a second rotated recording goes on numbering, as an input of its own" {
    mkdir d
    trace-record -o d/t.trace.zst --name first --rotate 100K -- "$TRACED" scopes 50000
    local before=(d/*)
    trace-record -o d/t.trace.zst --name second --rotate 100K -- "$TRACED" scopes 7
    [ -e "d/t.$(printf %03d $((${#before[@]} + 1))).trace.zst" ]
    [ "$(count_of inner d)" = 50007 ]
    trace-fmt -q --fields name,input d | grep -E '^(first|second)' | expect_lines \
        'first d/t.001.trace.zst' "second d/t.$(printf %03d $((${#before[@]} + 1))).trace.zst"
}

@test "part 1000 is read after part 999" {
    mkdir d
    for number in 999 1000; do
        echo "[{\"ph\":\"X\",\"name\":\"$number\",\"pid\":1,\"ts\":0,\"dur\":1}]" >d/t.$number.json
    done
    # Of two inputs with the same pid, the first keeps it.
    trace-fmt --fields pid,name d | sort -n | head -1 | expect_lines '1 999'
}

@test "--keep counts the parts of earlier recordings, and removes no other file" {
    mkdir d
    trace-record -o d/t.20270102.trace --name own -- true
    for name in a b c d; do
        trace-record -o d/t.trace --name $name --rotate 1M --keep 3 -- true
    done
    run -127 trace-record -o d/t.trace --rotate 1M --keep 1 -- ./absent
    printf '%s\n' d/* | expect_lines d/t.002.trace d/t.003.trace d/t.004.trace d/t.20270102.trace
    trace-fmt --strict --fields name d | sort | expect_lines b c d own
}

# bats test_tags=native
@test "a part that is missing from a directory is damage, unless --keep removed it" {
    mkdir whole
    trace-record -q -o whole/t.trace --rotate 50K --keep 3 -- "$TRACED" scopes 50000
    [ ! -e whole/t.001.trace ]
    trace-fmt --split 20us -o whole/s.json "$DATA/jobs.json"
    run -0 trace-filter -o /dev/null whole
    for part in whole/*; do
        run -0 trace-filter -o /dev/null "$part"
        mv "$part" aside
        run -3 trace-filter -o /dev/null whole
        expect_in "$output" "part $((10#${part//[^0-9]/})) of this trace is missing"
        mv aside "$part"
    done
}

# Starts a recording of a program that waits, piped into a shell command, as a foreground job of a
# terminal would be. Gives the tools time to see that the recording is live.
start_pipeline() {
    rm -f up
    setsid env --default-signal=INT bash -c 'trap : INT; trace-record -- sh -c "$0" | '"$2"'
        echo "${PIPESTATUS[*]}" >statuses' "$1" &
    await test -e up
    sleep 0.3
}

# bats test_tags=native
@test "after one Ctrl-C the tools read a live recording to its end, and a second stops them" {
    local server='"$TRACED" scopes 3; touch up; exec sleep 20'
    start_pipeline "$server" 'trace-sort | trace-callgraph | trace-fmt --folded -o out'
    kill -INT -- -$!
    wait $!
    expect_lines '130 0 0 0' <statuses
    matches 'outer;inner ' out

    start_pipeline 'trap "" INT; touch up; until test -e down; do sleep 0.02; done' 'trace-stat -o stopped'
    kill -INT -- -$!
    sleep 0.1
    kill -INT -- -$!
    touch down
    wait $!
    expect_lines '0 130' <statuses
    [ ! -e stopped ]
}

@test "a slice reaches the end of a pipeline while its thread idles in another" {
    await grep -qs early lines | trace-record -- "$TRACED" pause 0 2>/dev/null |
        trace-sort | trace-slice | trace-fmt >lines
}

# bats test_tags=native
@test "the program runs on when the output closes or the recorder dies" {
    trace-record -- "$TRACED" pause 1000000 </dev/null 2>said | true
    expect_lines 'done' <said
    trace-record -- sh -c 'sleep 0.2; "$TRACED" pause 1' </dev/null 2>said | true
    expect_lines 'done' <said
    mkfifo input
    trace-record -o t -- "$TRACED" pause 1000000 <input >said &
    exec 7>input
    await grep -qs early t
    kill -KILL $!
    exec 7>&-
    await grep -q 'done' said
}

@test "a program that writes over its rings gets a message, and the recorder lives" {
    for byte in 0 0x01 0x5a 0xff; do
        run -0 trace-record -o t -- "$TRACED" scribble 1000 $byte
        expect_in "$output" 'wrote over'
        run -3 trace-filter -o /dev/null t
    done
}

@test "the rings are a nameless file that only their owner can open" {
    trace-record -o t -- sh -c 'stat -L -c "%a %h" "${TRACEPIPE_SESSION%:*}"' | expect_lines '600 0'
}

# bats test_tags=native
@test "TRACEPIPE_OUTPUT records a program, whose file is whole when it exits" {
    ASAN_OPTIONS=detect_leaks=0 TRACEPIPE_OUTPUT=t "$TRACED" forks 3
    trace-fmt --strict --fields name t | expect_lines child child child parent
    run -0 env TRACEPIPE_OUTPUT=no/such/directory "$TRACED" scopes 1
    expect_in "$output" 'not recording'
}

@test "libraries that come and go share the trace of their process" {
    build cc a.so -shared -fPIC -finstrument-functions -DWORK=first "$PROGRAMS/plugin.c"
    build cc b.so -shared -fPIC -finstrument-functions -DWORK=other "$PROGRAMS/plugin.c"
    trace-record -- "$TRACED" plugins 0 ./a.so ./b.so ./a.so |
        trace-fmt --strict --fields stack | grep plugin | expect_lines \
        'host;run;first;plugin' 'host;run;other;plugin' 'host;run;first;plugin'
}

# bats test_tags=native
@test "a library can start the recorder of a program that knows nothing of it" {
    build cc plugin.so -shared -fPIC "$PROGRAMS/plugin.c"
    build cc host -DTRACEPIPE_DISABLE -D_GNU_SOURCE "$PROGRAMS/traced.c"
    TRACEPIPE_OUTPUT=t ./host plugins 0 ./plugin.so ./plugin.so
    trace-fmt --strict --fields name t | expect_lines plugin plugin
    trace-record -- ./host plugins 0 ./plugin.so ./plugin.so | trace-fmt --strict --fields name |
        expect_lines plugin plugin host
}

@test "instrumented functions are named, in programs and libraries" {
    build cc libplugin.so -shared -fPIC -finstrument-functions "$PROGRAMS/plugin.c"
    for kind in -pie -no-pie; do
        build c++ calls $kind -finstrument-functions "$PROGRAMS/calls.cpp" "$PWD/libplugin.so"
        trace-record -- ./calls | trace-fmt -q --fields depth,name,flags | expect_lines \
            '2 shapes::leap unfinished' '1 shapes::land -' '3 plugin -' '2 work -' '1 run -' \
            '1 shapes::square<int> -' '0 main -' '0 calls -'
    done
}

@test "the runtime is clean under ThreadSanitizer" {
    cc -fsanitize=thread -O1 -D_GNU_SOURCE -I"$ROOT/libtrace/include" -I"$ROOT/libtrace" -o racy \
        "$PROGRAMS/traced.c" "$ROOT"/libtrace/runtime/*.c
    setarch -R ./racy scopes 1 || skip 'ThreadSanitizer does not run on this kernel'
    trace-record -o t -- setarch -R ./racy churn 400
    trace-record -o t -- setarch -R ./racy crowd 3000
    [ "$(count_of inner t)" = 192000 ]
}

@test "--sample adds named samples of descendants, on the clock of the scopes" {
    run trace-record --sample=500 -o t -- sh -c '"$TRACED" burn 200; true'
    [[ $output != *'kernel refuses'* ]] || skip "$output"
    local start length
    read -r start length _ < <(trace-fmt --fields ts,dur,name t | grep burning)
    trace-fmt --strict --fields type,name,thread,ts t | awk -v from="$start" -v span="$length" '
        $1 == "sample" && $2 == "burn" && $3 == "traced" { $4 >= from && $4 <= from + span ? within++ : out++ }
        END { exit !(within > 50 && !out) }'
}

@test "--sample says what to change when the kernel refuses" {
    run -125 trace-record --sample=2000000000 -o t -- touch ran
    expect_in "$output" 'the kernel refuses to sample'
    [ ! -e ran ]
}
