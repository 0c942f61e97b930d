#!/usr/bin/env bats
# The sched and state slices that scheduler events become.
load common
load types

# Writes a line for each "MICROSECONDS CPU PREV STATE NEXT", in trace-cmd's form.
switches() {
    local time cpu prev state next line
    for line; do
        read -r time cpu prev state next <<<"$line"
        printf '  t%d-%d [%03d] 0.%06d: sched_switch:   t%d:%d [120] %s ==> t%d:%d [120]\n' \
            "$prev" "$prev" "$cpu" "$time" "$prev" "$prev" "$state" "$next" "$next"
    done
}

everything() {
    trace-fmt --fields type,ts,dur,self,pid,tid,cpu,thread,depth,flags,cat,name,args "$@" | grep -v ^meta | sort
}

@test "a CPU's slices belong to the threads switched in, and idle has none" {
    only sched cpu,ts,dur,pid,tid,flags,name,args --relative --strict "$DATA/handoff.ftrace" | expect_lines \
        '0 0 30000 10 10 - ui main {"end_state":"S","priority":110}' \
        '1 25000 15000 10 11 - io:0 {"end_state":"D","priority":120}' \
        '1 145000 25000 10 11 - io:0 {"end_state":"R+","priority":120}' \
        '1 170000 30000 10 10 unfinished ui main {"priority":110}'
}

@test "a thread's states follow each other, and name the waker" {
    only state tid,ts,dur,cpu,flags,name,args.state,args.waker --relative "$DATA/handoff.ftrace" | sort -sk1,1 | expect_lines \
        '10 0 30000 0 - running - -' '10 30000 130000 - - sleeping S 11' \
        '10 160000 10000 - - runnable R 11' '10 170000 30000 1 unfinished running - -' \
        '11 20000 5000 - - runnable R 10' '11 25000 15000 1 - running - -' \
        '11 40000 100000 - - blocked D 0' '11 140000 5000 - - runnable R 0' \
        '11 145000 25000 1 - running - -' '11 170000 30000 - unfinished runnable R+ -'
}

@test "trace-cmd's short payloads give the same slices" {
    sed -E 's/prev_comm=(.*) prev_pid=(.*) prev_prio=(.*) prev_state=(.*) ==> next_comm=(.*) next_pid=(.*) next_prio=(.*)/\1:\2 [\3] \4 ==> \5:\6 [\7]/
        s/comm=(.*) pid=(.*) prio=(.*) target_cpu=/\1:\2 [\3] CPU:/' "$DATA/handoff.ftrace" >in
    everything in | expect_same everything "$DATA/handoff.ftrace"
}

@test "a dead thread has no state" {
    switches '1 0 0 R 5' '3 0 5 Z 6' '9 0 6 X 0' >in
    only state tid,dur,name in | expect_lines '5 2000 running' '6 6000 running'
}

@test "lost events cut all that they might have ended, and nothing else" {
    {
        switches '1 1 0 R 7' '2 0 0 R 5' '4 0 5 S 6'
        echo '  t6-6 [000] 0.000005: cpu_idle: state=1'
        echo 'CPU:0 [LOST 9 EVENTS]'
        switches '50 0 5 D 6' '60 1 7 S 0' '60 0 6 S 5'
    } >in
    only sched tid,ts,dur,flags in | expect_lines '5 2000 2000 -' '6 4000 1000 unfinished' \
        '7 1000 59000 -' '6 50000 10000 -' '5 60000 0 unfinished'
    only state tid,ts,dur,flags,name in | grep ^5 | expect_lines '5 2000 2000 - running' \
        '5 4000 1000 unfinished sleeping' '5 50000 10000 - blocked' '5 60000 0 unfinished running'
}

@test "no wait is made up while a CPU's events are missing" {
    { switches '1 1 0 R 7' '2 1 7 S 0' '8 1 0 R 7'; echo '##### CPU 0 buffer started ####'; switches '9 0 0 R 5' '10 1 7 S 0'; } >in
    only state tid,ts,dur,name in | grep ^7 | expect_lines '7 1000 1000 running' '7 8000 2000 running' '7 10000 0 sleeping'
}

@test "a switch that contradicts the last one leaves an unfinished slice" {
    switches '1 0 0 R 5' '4 0 6 S 0' >in
    only sched tid,dur,flags,args.end_state in | expect_lines '5 3000 unfinished -'
}

@test "a thread is never on two CPUs, though their clocks differ" {
    switches '1 0 0 R 5' '4 1 0 R 5' '5 0 5 R 0' '9 1 5 Z 0' >in
    only state ts,dur,cpu,name in | expect_lines '1000 3000 0 running' '4000 5000 1 running'
}

@test "on a long trace no CPU has overlaps and no thread has gaps" {
    "$TRACEPIPE_BUILD/tests/generate-ftrace" 100000 >in
    trace-slice in | trace-fmt --fields type,cpu,pid,tid,ts,dur | awk '
        $1 == "sched" { runs++; faults += $5 < busy[$2]; busy[$2] = $5 + $6 }
        $1 == "state" { faults += ($4 in end && $5 != end[$4]) || $3 != $4 - $4 % 8; end[$4] = $5 + $6 }
        END { print runs, faults }' | expect_lines "$(grep -c 'next_pid=[1-9]' in) 0"
}

@test "each input has a scheduler of its own" {
    switches '1 0 0 R 5' '5 0 5 Z 0' >a
    switches '2 0 0 R 6' '9 0 6 Z 0' >b
    only sched tid,dur,flags a b | expect_lines '5 4000 -' '6 7000 -'
}

@test "the slices survive the binary stream and JSON, sliced or raw" {
    everything "$DATA/handoff.ftrace" >expected
    trace-sort "$DATA/handoff.ftrace" | trace-slice | everything | diff - expected
    trace-slice "$DATA/handoff.ftrace" | trace-sort | everything | diff - expected
    trace-fmt --json "$DATA/handoff.ftrace" | everything | diff - expected
    trace-fmt --json --raw "$DATA/handoff.ftrace" | everything | diff - expected
}

@test "in JSON, CPUs and states have rows of their own" {
    trace-fmt --json "$DATA/handoff.ftrace" |
        jq -r '(.traceEvents? // .)[] | select(.ph == "X") | "\(.pid)/\(.tid)/\(.cat)"' | LC_ALL=C sort -u |
        expect_lines '10/10 state/state' '10/10/null' '10/11 state/state' '10/11/null' \
            'CPUs/CPU 0/sched' 'CPUs/CPU 1/sched'
}

@test "raw output spells the scheduler events out" {
    only sched dur,self,cpu,name,args --raw "$DATA/handoff.ftrace" | sed -n 1,2p | expect_lines \
        '- - 0 sched_switch {"prev_tid":0,"prev_state":"R","next_tid":10,"next_priority":110}' \
        '- - 0 sched_waking {"tid":11,"waker":10}'
}

@test "the example tells why a thread waited" {
    "$ROOT/examples/why-waited.sh" "$DATA/handoff.ftrace" io:0 read | awk 'NR > 1 { print $3, $(NF - 1), $NF }' |
        expect_lines '100us blocked <idle>' '40.0us running -' '5.00us runnable <idle>'
}

@test "trace-filter and trace-stat work on sched slices" {
    trace-filter --type sched --tid 11 "$DATA/handoff.ftrace" | trace-stat --json |
        jq -r '.rows[] | "\(.name) \(.count) \(.total)"' | expect_lines 'io:0 2 40000'
}

# Tid 7 is "first", which dies, and then "second". Takes the format, its last state, and a line between.
reuse() {
    local switch='sched_switch: prev_comm=%s prev_pid=%s prev_prio=120 prev_state=%s ==> next_comm=%s next_pid=%s next_prio=120'
    local form=" %s-%s [000] 1.0000%s: $switch\n"
    [[ $1 == ftrace ]] || form="%s %s [000] 1.0000%s: sched:$switch\n"
    # shellcheck disable=SC2059
    printf "$form" sh 3 10 sh 3 S first 7 first 7 20 first 7 "$2" sh 3
    [[ -z ${3-} ]] || echo "$3"
    # shellcheck disable=SC2059
    printf "$form" sh 3 30 sh 3 S second 7 second 7 45 second 7 S sh 3
}

@test "a tid that is used again names each thread in its own time" {
    runs() { trace-fmt -q --type sched --fields tid,dur,name,thread "$@" | grep ^7; }
    reuse ftrace Z >died.txt
    reuse perf X >script.txt
    reuse ftrace S ' sh-3 [000] 1.000025: sched_process_fork: comm=sh pid=3 child_comm=sh child_pid=7' >forked.txt
    for file in died.txt script.txt forked.txt; do
        runs $file | expect_lines '7 10000 first first' '7 15000 second second'
        trace-sort $file | runs | expect_same runs $file
        trace-fmt -q --json $file | runs | expect_same runs $file
        trace-fmt -q --perfetto $file | runs | expect_same runs $file
    done
    trace-sql --tsv 'select name, dur from sched join thread using (utid) where tid = 7 order by ts' died.txt |
        expect_lines 'name dur' 'first 10000' 'second 15000'
}

@test "a pid that is used again names each process, and all its events, in its own time" {
    reuse ftrace Z ' first-7 [000] 1.000020: tlb_flush: pages=1' |
        sed -E 's/^( [a-z]+-([0-9]+))/\1 (\2)/' >t.txt
    echo ' second-7 (7) [000] 1.000050: tlb_flush: pages=1' >>t.txt
    trace-filter -q --tid 7 --type sched,instant t.txt | trace-fmt -q --fields type,pid,thread,process | grep -v ^meta |
        expect_lines 'sched 7 first first' 'instant 7 first first' 'sched 7 second second' 'instant 7 second second'
}
