#!/usr/bin/env bats
# Reading ftrace text and the output of trace-cmd report.
# shellcheck disable=SC2154 # bats sets stderr
load common
load types

# Writes a marker line for each "TID MICROSECONDS TEXT".
markers() {
    local tid time text line
    for line; do
        read -r tid time text <<<"$line"
        printf '%16s-%-7d [000] .....     0.%06d: tracing_mark_write: %s\n' app "$tid" "$time" "$text"
    done
}

show() {
    trace-fmt --fields "type,$1" "${@:2}" | sed -n '/^meta/!p'
}

@test "every form of the columns gives the same event" {
    while IFS= read -r columns; do
        echo "$columns: tracing_mark_write: hello" >in
        show ts,tid,thread,name in | expect_lines 'instant 12000345000 77 a-1 [2] b hello'
    done <<'END'
       a-1 [2] b-77      [003] d..2.    12.000345
       a-1 [2] b-77      [003] d..2    12.000345
       a-1 [2] b-77      [003] dNLh211    12.000345
       a-1 [2] b-77      [003]    12.000345
       a-1 [2] b-77      (     70) [003] d..2.    12.000345
       a-1 [2] b-77      (-------) [003] d..2.    12.000345
a-1 [2] b-77      3d..2. 12000345us#
a-1 [2] b-77      3d..2. 12000345us 
a-1 [2] b-77      3d..2.    12.000345
       a-1 [2] b-77  [003]    12.000345000
mine:        a-1 [2] b-77  [003]    12.000345
       a-1 [2] b-77      [003] d..2. 12000345000
END
}

@test "the tgid column gives the process" {
    echo '  <...>-77  (   70) [003] d..2. 1.5: cpu_idle: state=1 cpu_id=3' >in
    show pid,tid,thread,cpu in | expect_lines 'instant 70 77 - 3'
}

@test "markers are read under each name that they have" {
    cat >in <<'END'
cpus=2
   app-5  [000]   1.000001: print:                tracing_mark_write: B|4|a|b
   app-5  [000]   1.000002: 0: B|4|c
   app-5  [001]   1.000003: tracing_mark_write: E
   app-5  [001]   1.000005: tracing_mark_write: E|4|
END
    only slice dur,pid,tid,depth,name --strict in | expect_lines '1000 4 5 1 c' '4000 4 5 0 a|b'
}

@test "counters, instants and free text" {
    markers '5 1 C|4|queue|depth|-7' '5 2 I|4|tick' '5 3 N|4|net|up' '5 4 C|4|no number' '5 5 Begin' >in
    show name,args in | expect_lines 'counter queue|depth {"value":-7}' 'instant tick -' \
        'instant up {"track":"net"}' 'instant C|4|no number -' 'instant Begin -'
}

@test "async markers match by name or track and cookie, across threads" {
    markers '5 1 S|4|a|9' '5 2 S|4|b|9' '5 3 G|4|net|get|9' '6 4 F|4|a|9' '6 6 H|4|net|9' '6 9 F|4|b|9' >in
    only slice dur,depth,flags,id,name --strict in |
        expect_lines '3000 0 async 9 a' '3000 0 async 9 get' '7000 0 async 9 b'
}

@test "an end that states no pid finds a begin that is megabytes away" {
    {
        markers '5 1 B|4|long'
        head -n 60000 <(yes "$(markers '6 2 I|4|tick')")
        markers '5 3 E'
    } >in
    only slice dur,pid,tid,name --strict in | expect_lines '2000 4 5 long'
}

@test "a tid that is used again may be in another process" {
    {
        markers '5 1 B|4|killed'
        echo '  sh-1 [000] 0.000002: sched_process_fork: comm=sh pid=1 child_comm=sh child_pid=5'
        markers '5 3 B|5|new' '5 4 E'
    } >in
    only slice pid,tid,depth,flags,name in | sort | expect_lines '4 5 0 unfinished killed' '5 5 0 - new'
}

@test "any other event is an instant, with its fields as arguments" {
    cat >in <<'END'
  sh-1 [000] 1.000001: task_rename: pid=1 oldcomm=sh newcomm=web content oom_score_adj=-5
  sh-1 [000] 1.000002: vfs_read <-ksys_read
END
    show thread,cat,name,args in | expect_lines \
        'instant web content ftrace task_rename {"pid":1,"oldcomm":"sh","newcomm":"web content","oom_score_adj":-5}' \
        'instant web content ftrace vfs_read {"text":"<-ksys_read"}'
}

@test "events that repeat a name or a payload keep their own" {
    printf 'app-7 [000] 1.5: %s\n' 'enter: a=1' 'leave: a=1' 'enter: a=2' 'enter: a=1' '<one>' \
        '<two>' >in
    show name,args.a in | expect_lines 'instant enter 1' 'instant leave 1' 'instant enter 2' \
        'instant enter 1' 'instant <one> -' 'instant <two> -'
}

@test "lost events are counted in each of their forms" {
    {
        echo '# entries-in-buffer/entries-written: 2/1002   #P:2'
        markers '5 1 B|4|a'
        printf '%s\n' 'CPU:0 [LOST 200 EVENTS]' 'CPU:1 [30 EVENTS DROPPED]' 'CPU:0 [LOST EVENTS]' \
            'CPU:1 [EVENTS DROPPED]'
        markers '5 9 E|4'
    } >in
    run -1 --separate-stderr only slice dur,flags,name --strict in
    expect_lines '8000 - a' <<<"$output"
    expect_in "${stderr//,/}" '1232 events were lost'
}

@test "a file as people save it gives the clean result" {
    trace-fmt "$DATA/handoff.ftrace" >clean
    { printf '\xef\xbb\xbfcapturing trace... done\r\nTRACE:\r\n\r\n'; sed 's/$/  \r/' "$DATA/handoff.ftrace" | head -c -2; } >in
    trace-fmt in | cmp - clean
    grep -v '^#' "$DATA/handoff.ftrace" | trace-fmt | cmp - clean
}

@test "a damaged line is told with its place, and the rest is read" {
    { markers '5 1 B|4|a'; echo 'garbage'; markers '5 2 E'; printf '  a-5 [000] 1.0: sched_switch: prev_comm=a pr'; } >in
    run -3 --separate-stderr only slice dur,name in
    expect_lines '1000 a' <<<"$output"
    expect_in "$stderr" 'in:2: not a line of ftrace'
    expect_in "$stderr" 'in:4: cut or unknown form of sched_switch'
}

@test "lines that end in CR alone are not taken for one comment" {
    tr '\n' '\r' <"$DATA/handoff.ftrace" >in
    run -3 trace-fmt in
    expect_in "$output" 'in:1: lines end in CR alone'
}

@test "the frames of a stack trace are no damage" {
    printf '%s\n' '  sh-1 [000] 1.000001: <stack trace>' ' => schedule' ' => do_wait' >in
    run -0 --separate-stderr show name in
    expect_lines 'instant <stack trace>' <<<"$output"
    expect_in "$stderr" '2 lines'
}

@test "function_graph with no times: calls are packed, and a switch names the tasks" {
    cat >in <<'END'
# tracer: function_graph
 1)               |  vfs_read() {
 1)   0.500 us    |    rw_verify_area();
 1)               |    schedule() {
 ------------------------------------------
 1)    cat-10     =>    sshd-17
 ------------------------------------------

 1)   2.000 us    |  poll(); /* = 0x0 */
 ------------------------------------------
 1)    sshd-17    =>    cat-10
 ------------------------------------------

 1) + 60.000 us   |    }
 1) # 1061.77 us  |  } /* vfs_read */
 0)   0.100 us    |  tick();
END
    only slice tid,thread,ts,dur,depth,name --strict in | LC_ALL=C sort | expect_lines \
        '10 cat 0 1061770 0 vfs_read' '10 cat 0 500 1 rw_verify_area' '10 cat 500 60000 1 schedule' \
        '17 sshd 0 2000 0 poll' 'cpu/0 - 0 100 0 tick'
}

@test "function_graph with times in microseconds keeps every duration exact" {
    cat >in <<'END'
    2.000000 |   0)    cat-10     |               |  outer() {
    2.000001 |   0)    cat-10     |   0.300 us    |    a();
    2.000001 |   0)    cat-10     |   0.300 us    |    b();
    2.000001 |   0)    cat-10     |               |    /* note */
    2.000001 |   0)    cat-10     |   0.900 us    |  }
END
    only slice ts,dur,depth,flags,name --strict in |
        expect_lines '2000001000 300 1 - a' '2000001300 300 1 - b' '2000000700 900 0 - outer'
    show name in | grep -x $'instant\tnote'
}

@test "function_graph from trace-cmd, with an entry and an exit lost" {
    cat >in <<'END'
cpus=1
   cat-10  [000]   2.000000: funcgraph_exit:         9.000 us   |  }
   cat-10  [000]   2.000001: funcgraph_entry:                   |  outer() {
   cat-10  [000]   2.000002: funcgraph_entry:                   |    lost() {
   cat-10  [000]   2.000003: funcgraph_entry:        1.000 us   |      leaf(); (ret=0x0)
   cat-10  [000]   2.000021: funcgraph_exit:       + 20.000 us  |  }
END
    run -0 --separate-stderr only slice dur,depth,flags,name in
    expect_lines '1000 2 - leaf' '2000 1 unfinished lost' '20000 0 - outer' <<<"$output"
    expect_in "$stderr" '1 unmatched end'
}

@test "systemTraceEvents is read like the text alone" {
    "$TRACEPIPE_BUILD/tests/generate-ftrace" 30000 >in
    jq -Rs '{traceEvents: [], systemTraceEvents: .}' in >in.json
    show ts,dur,pid,tid,name,args in | expect_same show ts,dur,pid,tid,name,args in.json
}

@test "a JSON trace's own names and processes hold for the threads of its systemTraceEvents" {
    jq -Rs '{traceEvents: [{ph: "M", name: "thread_name", pid: 10, tid: 10, args: {name: "Browser"}}],
        systemTraceEvents: .}' "$DATA/handoff.ftrace" >in.json
    show tid,thread in.json | sort -u | expect_lines 'sched 10 Browser' 'sched 11 io:0' \
        'slice 10 Browser' 'slice 11 io:0' 'state 10 Browser' 'state 11 io:0'
}

@test "a systrace page gives its ftrace text" {
    section='  <script class="trace-data" type="application/text">'
    {
        printf '<!DOCTYPE html>\n<html>\n<title>Android System Trace</title>\n<script>\n'
        seq -f 'viewer(%g);' 200000
        printf '</script>\n%s\nPROCESS DUMP\n  </script>\n%s\n' "$section" "$section"
        cat "$DATA/handoff.ftrace"
    } >cut.html
    printf '  </script>\n</html>\n' | cat cut.html - >page.html
    trace-fmt -q page.html | expect_same trace-fmt -q "$DATA/handoff.ftrace"
    run -3 trace-fmt cut.html
    expect_in "$output" 'never closed'
    head cut.html >viewer.html
    run -2 trace-fmt viewer.html
    expect_in "$output" 'holds no ftrace text'
}

@test "a rename without a pid is of the thread that wrote it" {
    echo '  sh-1 [000] 1.000001: task_rename: oldcomm=sh newcomm=web oom_score_adj=0' >in
    show thread,name in | expect_lines 'instant web task_rename'
}

@test "under tracing_thresh, each exit is a call around the deeper ones before it" {
    cat >in <<'END'
 0) ! 100.000 us  |      } /* inner */
 0) ! 150.000 us  |      } /* second [ext4] */
 0) ! 400.000 us  |  } /* outer = 0x0 */
 0) ! 200.000 us  |  } /* next ret=-2 */
END
    only slice ts,dur,stack --strict in |
        expect_lines '0 100000 outer;inner' '100000 150000 outer;second [ext4]' '0 400000 outer' '400000 200000 next'
    printf '    1.%s |   0) ! %s us  |  %s */\n' 000100 '100.400' '  } /* inner' 000101 '100.900' '} /* outer' >timed
    only slice ts,dur,stack timed | expect_lines '999999600 100400 outer;inner' '999999600 100900 outer'
}

@test "function_graph without its CPU column, with each of the others" {
    local columns
    for columns in '' '    2.000000 |  ' '        0 us |  ' '    cat-10     | ' '    2.000000 |      cat-10     |  d..1. | '; do
        printf "$columns%s\n" '              |  outer() {' '  0.300 us    |    a();' '+ 12.500 us   |  }' >in
        only slice dur,stack,cpu --strict in | expect_lines '300 outer;a -' '12500 outer -'
    done
}

@test "events inside function_graph are events, and markers do not end its calls" {
    sed 's/^\(.\)/    2.00000\1 |   0)    cat-10     | /' >in <<'END'
0              |  write() {
1              |    /* B|10|step */
2              |    /* irq_handler_entry: irq=7 name=eth0 */
3  3.000 us    |  }
4              |  /* sched_switch: prev_comm=cat prev_pid=10 prev_prio=120 prev_state=S ==> next_comm=sh next_pid=11 next_prio=120 */
5              |  /* sched_waking: comm=cat pid=10 prio=120 target_cpu=000 */
6              |  /* sched_switch: prev_comm=sh prev_pid=11 prev_prio=120 prev_state=S ==> next_comm=cat next_pid=10 next_prio=120 */
7              |  write() {
8              |    /* E|10 */
9  2.000 us    |  }
END
    only slice dur,flags,name in | expect_lines '3000 - write' '7000 async step' '2000 - write'
    only instant name,args in | expect_lines 'irq_handler_entry {"irq":7,"name":"eth0"}'
    only state tid,dur,name in | matches -x $'10\t1000\tsleeping'
    printf '  cat-10 [000] 2.00000%s\n' '0: funcgraph_entry: | write() {' '1: print: tracing_mark_write: B|10|step' \
        '2: funcgraph_exit: 2.000 us | }' '3: funcgraph_entry: | write() {' '4: print: tracing_mark_write: E|10' \
        '5: funcgraph_exit: 2.000 us | }' >report
    only slice dur,flags,name --strict report | expect_lines '2000 - write' '3000 async step' '2000 - write'
}

@test "a marker's function may have an offset, an address, a suffix or no name" {
    local writer
    for writer in tracing_mark_write{+0x8b/0x1a0,' <ffffffff8115a0ab>',+0x8b/0x1a0' <ffffffff8115a0ab>',.llvm.123} \
        'print: tracing_mark_write+0x8b' 0xffffffff8115a0ab; do
        printf "  app-6 [000] 1.%s: $writer: %s\n" 1 'B|6|step' 2 'E|6' >in
        only slice dur,name in | expect_lines '100000000 step'
    done
    echo '  app-6 [000] 1.1: ext4_read+0x4/0x10 [ext4] <-vfs_read+0x8/0x20' >in
    only instant name,args in | expect_lines 'ext4_read {"text":"<-vfs_read+0x8/0x20"}'
}

# end_states 'NAME STATE'...: the states that trace-cmd's short form gives those threads' switches.
end_states() {
    local task tid=10
    for task; do
        printf '  x-0 [000] 1.%d1: sched_switch: swapper/0:0 [120] R ==> %s:%d [120]\n' $((++tid)) "${task% *}" $tid
        printf '  x-0 [000] 1.%d2: sched_switch: %s:%d [120] %s ==> swapper/0:0 [120]\n' $tid "${task% *}" $tid "${task#* }"
    done | only sched args.end_state | xargs
}

@test "trace-cmd's older letters become the kernel's, and its newer ones stay" {
    end_states 'cpuhp/1 x' 'sh x' 'kworker/0:1 W' 'sh X' 'thread Z' | expect_lines 'P x I Z X'
    end_states 'kworker/0:1 I' 'cpuhp/1 P' 'sh Z' 'thread X' | expect_lines 'I P Z X'
}

@test "atrace -z gives its text, also through adb's terminal" {
    "$TRACEPIPE_BUILD/tests/generate-ftrace" 10000 >in
    # A zlib stream, which node writes and gzip does not.
    { printf 'capturing trace... done\nTRACE:\n' &&
        node -e 'process.stdout.write(zlib.deflateSync(fs.readFileSync("in")))'; } >in.ctrace
    show ts,dur,tid,name -q in.ctrace | expect_same show ts,dur,tid,name -q in
    LC_ALL=C sed -z 's/\n/\r\n/g' in.ctrace | show ts,dur,tid,name -q | expect_same show ts,dur,tid,name -q in
    run -3 trace-stat <(head -c -100 in.ctrace)
    expect_in "$output" 'the compressed data is cut short'
}

@test "an older systrace page holds its text in a JavaScript string" {
    {
        printf '<!DOCTYPE HTML>\n<title>Android System Trace</title>\n  <script>\n  var linuxPerfData = "\\\n'
        sed 's/$/\\n\\/' "$DATA/handoff.ftrace"
    } >cut.html
    printf '%s\n' '  dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\n";' '  </script>' | cat cut.html - >page.html
    trace-fmt -q page.html | expect_same trace-fmt -q "$DATA/handoff.ftrace"
    run -3 trace-fmt cut.html
    expect_in "$output" 'never closed'
}
