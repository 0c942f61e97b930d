#!/usr/bin/env bats
# What the tables hold of tasks, tracks, the kernel and the trace itself.
load common

# Prints the rows of a query on standard input, without their header.
rows() {
    trace-sql -q --tsv "$1" - | tail -n +2
}

@test "no column changes the value of another" {
    cat >mixed.json <<'END'
{"ph":"X","name":"outer","pid":1,"tid":2,"ts":0,"dur":9,"args":{"n":1}}
{"ph":"s","name":"f","id":1,"pid":1,"tid":2,"ts":1}
{"ph":"X","name":"inner","pid":1,"tid":2,"ts":2,"dur":3}
{"ph":"f","bp":"e","name":"f","id":1,"pid":1,"tid":2,"ts":3}
{"ph":"b","name":"wait","cat":"c","id":1,"pid":3,"ts":4}
{"ph":"C","name":"size","pid":4,"ts":5,"args":{"v":1}}
{"ph":"X","name":"late","pid":5,"tid":6,"ts":6,"dur":1,"args":{"n":2}}
END
    printf 'main;work 3\n' >stacks.folded
    inputs=(mixed.json stacks.folded "$DATA/handoff.ftrace")
    trace-sql -q --db all.db '' "${inputs[@]}"
    for column in slice.{name,track_id,parent_id,arg_set_id} counter.track_id flow.arg_set_id \
        sample.utid sched.utid thread_state.waker_utid thread.upid any_track.upid; do
        query="select group_concat(${column#*.}) from ${column%.*}"
        trace-sql -q "$query" "${inputs[@]}" | expect_same trace-sql -q --db all.db "$query"
    done
    trace-sql --tsv 'select group_concat(name) as names, count(*) from slice' mixed.json |
        cut -f1 | expect_lines names outer,inner,wait,late
}

@test "a namesake does not take the place of a parent that was filtered out" {
    trace-filter -v --min-dur 20us <<'END' | rows 'select name, depth, parent_id from slice' |
{"ph":"X","name":"parent","pid":1,"ts":0,"dur":10}
{"ph":"X","name":"parent","pid":1,"ts":10,"dur":30}
{"ph":"X","name":"child","pid":1,"ts":10,"dur":5}
END
        expect_lines 'parent 0 -' 'child 1 -'
}

@test "a filter drops the flows of the slices that it drops, and keeps the bounds" {
    trace-filter -v --name load "$DATA/jobs.json" | rows 'select count(*) from flow' | expect_lines 0
    trace-filter --name lex "$DATA/jobs.json" | rows 'select * from trace_bounds' |
        expect_lines '100000 200000'
    trace-filter --since 10us --until 30us "$DATA/jobs.json" | rows 'select * from trace_bounds' |
        expect_lines '110000 130000'
}

@test "a producer's totals have no self time beside other slices" {
    total='{"ph":"X","name":"Total Parse","pid":1,"tid":2,"ts":0,"dur":7,"args":{"count":1,"avg ms":0}}'
    rows 'select name, dur, self from slice order by 1' <<<"$total"'
        {"ph":"X","name":"Parse","pid":1,"tid":1,"ts":1,"dur":7}' |
        expect_lines 'Parse 7000 7000' 'Total Parse 7000 -'
    rows 'select sum(self), max(flags) from slice' <<<"$total" | expect_lines '7000 summary'
}

@test "a pid or tid that is a string is the name, until the trace gives another" {
    rows 'select pid, process.name, tid, thread.name from thread join process using (upid)
        order by 1' <<'END' | expect_lines '1 - 2 kept' 'gpu gpu copy Copies' 'host host main main'
{"ph":"X","name":"a","pid":"host","tid":"main","ts":1,"dur":1}
{"ph":"M","name":"thread_name","pid":"gpu","tid":"copy","args":{"name":"Copies"}}
{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"kept"}}
{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":""}}
END
}

@test "what meta events say of a process fills its columns and arguments" {
    rows "select c.pid, p.pid, c.uid, c.cmdline, c.start_ts, key, int_value from process c
        join process p on p.upid = c.parent_upid join args on args.arg_set_id = c.arg_set_id" <<'END' |
{"ph":"M","name":"process_info","pid":20,"args":{"parent_pid":10,"uid":1000,"cmdline":"ls -l"}}
{"ph":"M","name":"process_info","pid":20,"args":{"start_ts":5}}
{"ph":"M","name":"process_sort_index","pid":20,"args":{"sort_index":-2}}
END
        expect_lines '20 10 1000 ls -l 5 process_sort_index_hint -2'
}

@test "the top-level members of a trace are its metadata" {
    rows 'select name, int_value, str_value from metadata order by 1' <<'END' |
{"distributedInfo":{"rank":3},"metadata":{"source":"DevTools","rates":[0.50]},"traceEvents":[]}
END
        expect_lines 'distributedInfo.rank 3 -' 'json_metadata.rates[0] - 0.50' \
            'json_metadata.source - DevTools'
}

@test "ftrace's other events have their fields, and give the reason for a wait" {
    cat >wait.txt <<'END'
# tracer: nop
  app-10 [000] d... 1.000020: sched_switch: prev_comm=app prev_pid=10 prev_prio=120 prev_state=D ==> next_comm=disk next_pid=20 next_prio=100
  disk-20 [000] d... 1.000050: sched_waking: comm=app pid=10 prio=120 target_cpu=000
  disk-20 [000] d... 1.000051: sched_blocked_reason: pid=10 iowait=1 caller=read_page+0x1c/0x40
  disk-20 [001] .... 1.000052: kmalloc: bytes_req=64
END
    rows "select e.ts, e.cpu, tid, key, int_value from ftrace_event e join thread using (utid)
        join args on args.arg_set_id = e.arg_set_id where e.name = 'kmalloc'" <wait.txt |
        expect_lines '1000052000 1 20 bytes_req 64'
    rows "select state, io_wait, blocked_function from thread_state where state != 'Running'" \
        <wait.txt | expect_lines 'D 1 read_page' 'R - -'
}

@test "a thread starts when the kernel creates it, and a process ends with its main thread" {
    rows 'select tid, t.start_ts, t.end_ts, p.start_ts, p.end_ts from thread t
        join process p using (upid) order by 1' <<'END' |
# tracer: nop
  sh-10 [000] .... 0.000001: task_newtask: pid=11 comm=sh clone_flags=1200000 oom_score_adj=0
  ls-11 [000] .... 0.000002: kmalloc: bytes_req=64
  sh-10 [000] .... 0.000003: sched_process_free: comm=ls pid=11 prio=120
END
        expect_lines '10 - - - -' '11 1000 3000 1000 3000'
}

@test "an async slice shares its parent's track, also once the pools of tracks are full" {
    awk 'BEGIN { n = 70000; for (i = 0; i < 4 * n; i++)
        printf "{\"ph\":\"%s\",\"name\":\"r\",\"cat\":\"c\",\"id\":%d,\"pid\":1,\"ts\":%d}\n",
            i < 2 * n ? "b" : "e", i % n, i }' |
        rows 'select count(*), count(distinct c.track_id), sum(c.track_id = p.track_id)
            from slice c join slice p on p.id = c.parent_id' | expect_lines '70000 70000 70000'
}

# generate-protobuf.c explains how these are spelled. Track 1 is process 10, and 2 its thread 11.
TRACKS='1{ 60{ 1:1 3{ 1:10 6:"app" } } }  1{ 60{ 1:2 5:1 4{ 1:10 2:11 5:"main" } } }'

@test "a Perfetto trace's tracks have their names, parents and owners" {
    assemble >trace <<END
$TRACKS
1{ 60{ 1:3 5:2 2:"jobs" } }  1{ 60{ 1:4 5:3 2:"urgent" } }  1{ 60{ 1:5 5:1 2:"frames" } }
1{ 60{ 1:6 2:"alone" } }  1{ 60{ 1:7 5:2 2:"heap" 8{ 3:3 } } }
1{ 8:1 10:1 11{ 9:3 11:4 23:"a" } }  1{ 8:2 10:1 11{ 9:3 11:5 23:"b" } }
1{ 8:3 10:1 11{ 9:3 11:6 23:"c" } }  1{ 8:4 10:1 11{ 9:4 11:7 30:64 } }
END
    rows 'select s.name, t.name, t.type, p.name from slice s join track t on t.id = s.track_id
        left join track p on p.id = t.parent_id' <trace |
        expect_lines 'a urgent thread_track jobs' 'b frames process_track -' 'c alone track -'
    rows 'select name, tid, pid from thread_or_process_slice' <trace | expect_lines 'a 11 10' 'b - 10'
    rows 'select t.name, unit, tid, value from counter join thread_counter_track t on t.id = track_id
        join thread using (utid)' <trace | expect_lines 'heap bytes 11 64'
}

@test "a debug annotation has Perfetto's key, and any prefix finds it" {
    assemble <<<"$TRACKS"' 1{ 8:1 10:1 11{ 9:3 11:2 23:"a" 4{ 10:"n" 4:3 } } }' >trace
    rows 'select key from args' <trace | expect_lines debug.n
    rows "select extract_arg(arg_set_id, 'debug.n'), extract_arg(arg_set_id, 'args.n'),
        extract_arg(arg_set_id, 'n') from slice" <trace | expect_lines '3 3 3'
}

@test "the CPUs of two machines have frequencies of their own" {
    assemble >trace <<'END'
1{ 1{ 1:1 2{ 1:100 2:0 11{ 1:1000 2:1 } } 2{ 1:150 2:0 11{ 1:2000 2:1 } } } }
1{ 98:77 1{ 1:1 2{ 1:120 2:0 11{ 1:500 2:1 } } } }
END
    rows 'include perfetto module linux.cpu.frequency;
        select ts, dur, freq, cpu, ucpu from cpu_frequency_counters order by ts' <trace |
        expect_lines '100 50 1000 1 1' '120 30 500 1 4097' '150 0 2000 1 1'
    rows 'select raw_id from cpu_counter_track t join machine m on m.id = machine_id order by 1' <trace |
        expect_lines 0 77
}

@test "a frame has the mapping of its library" {
    assemble >trace <<'END'
1{ 10:1 13:1 12{ 5{ 1:1 2:"work" } 17{ 1:1 2:"libwork.so" } 19{ 1:1 7:1 } 6{ 1:1 2:1 3:1 } 7{ 1:1 2:1 } } }
1{ 10:1 13:2 8:5 66{ 1:0 2:10 3:11 4:1 } }
END
    rows 'select f.name, m.name from perf_sample s join stack_profile_callsite c on c.id = callsite_id
        join stack_profile_frame f on f.id = frame_id
        join stack_profile_mapping m on m.id = f.mapping' <trace | expect_lines 'work /libwork.so'
}

@test "the ftrace events of a Perfetto trace are no slices" {
    assemble <<<'1{ 1{ 1:2 2{ 1:100 2:7 240{ 1:"sh" 2:9 } } } }' >trace
    rows 'select ts, name, cpu from ftrace_event' <trace | expect_lines '100 sched_process_free 2'
    rows 'select count(*) from slice' <trace | expect_lines 0
}
