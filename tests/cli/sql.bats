#!/usr/bin/env bats
load common

# Prints a query's rows without their header. The input is jobs.json, unless others are named.
rows() {
    [ $# -gt 1 ] || set -- "$1" "$DATA/jobs.json"
    trace-sql -q --tsv "$@" | tail -n +2
}

write_switches() {
    cat >switches.txt <<'END'
# tracer: nop
  <idle>-0 [000] d... 1.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=app next_pid=10 next_prio=120
  app-10 [000] .... 1.000010: tracing_mark_write: B|10|draw
  app-10 [000] .... 1.000015: tracing_mark_write: C|10|frames|7
  app-10 [000] d... 1.000020: sched_switch: prev_comm=app prev_pid=10 prev_prio=120 prev_state=D ==> next_comm=disk next_pid=20 next_prio=100
  disk-20 [000] d... 1.000050: sched_waking: comm=app pid=10 prio=120 target_cpu=000
  disk-20 [000] d... 1.000055: sched_switch: prev_comm=disk prev_pid=20 prev_prio=100 prev_state=S ==> next_comm=app next_pid=10 next_prio=120
  app-10 [000] .... 1.000070: tracing_mark_write: E|10
  app-10 [000] d... 1.000080: sched_switch: prev_comm=app prev_pid=10 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
END
}

@test "slices come in the order of their starts, with their parents" {
    rows 'select id, name, ts, dur, depth, parent_id, self from slice' | expect_lines \
        '1 serve 100000 100000 0 - 50000' '2 request 105000 45000 0 - 45000' \
        '3 parse 110000 30000 1 1 20000' '4 lex 110000 10000 2 3 10000' '5 ready 130000 0 2 3 0' \
        '6 load 145000 15000 0 - 15000' '7 gc 160000 20000 1 1 20000' '8 save 170000 25000 0 - 25000'
}

@test "parents, depths and stack ids agree with each other and with trace-slice" {
    awk 'BEGIN { srand(1); for (i = 0; i < 6000; i++)
        printf "{\"ph\":\"X\",\"name\":\"f%d\",\"pid\":1,\"tid\":%d,\"ts\":%d,\"dur\":%d}\n",
            rand() * 3, 1 + rand() * 3, rand() * 4000, rand() * rand() * 20 }' >random.json
    rows 'select count(*) from slice c left join slice p on p.id = c.parent_id
        where c.depth != coalesce(p.depth + 1, 0) or c.parent_stack_id != coalesce(p.stack_id, 0)
        or p.id > c.id or p.track_id != c.track_id or p.ts > c.ts or p.ts + p.dur < c.ts + c.dur' \
        random.json | expect_lines 0
    rows 'select ts, dur, depth, stack_id, parent_stack_id from slice' random.json | sort >expected
    trace-fmt --fields ts,dur,depth,stack_id,parent_stack_id random.json | sort | expect_same cat expected
}

@test "a query that scans one table in memory gives what a kept database gives" {
    write_switches
    awk 'BEGIN { srand(1); for (i = 0; i < 2000; i++)
        printf "{\"ph\":\"X\",\"name\":\"%s\",%s\"pid\":1,\"tid\":%d,\"ts\":%d,\"dur\":%d}\n",
            substr("abAb", 1 + rand() * 3, rand() * 4), rand() < 0.3 ? "" : "\"cat\":\"c" i % 3 "\",",
            1 + rand() * 3, rand() * 4000 - 2000, rand() * 20 }' >random.json
    trace-sql -q --db kept.db '' random.json switches.txt
    while read -r query; do
        rows "$query" random.json switches.txt | expect_same rows "$query" --db kept.db
    done <<'END'
select name, sum(dur), count(*) from slice group by 1
select category, depth, name, max(ts) from slice group by 1, 2, 3
select category, count(*) / 1000 from slice group by 1 order by 2 desc
select ts, thread_dur, count(*) from slices where dur > 5000 or name = 'a' group by 2, 1
select name, group_concat(ts), min(track_id) from slice group by name
select distinct name from slice
select count(*) from slice
select cat, count(*) from slice group by 1
select rowid, ts from slice where dur > '18000' order by name desc limit 20
select end_state, priority, sum(dur) from sched group by 1, 2
select state, count(*) from thread_state group by 1
END
}

@test "a scan of more text, or more groups, than memory may hold is still whole" {
    awk 'BEGIN { for (name = "x"; length(name) < 1000000;) name = name name
        for (i = 0; i < 110; i++)
            printf "{\"ph\":\"X\",\"name\":\"%s%d\",\"pid\":1,\"ts\":%d,\"dur\":1}\n", name, 100 + i, i }' |
        rows 'select count(*), sum(length(name)), sum(substr(name, -3)), sum(ts) from slice' - |
        expect_lines "110 $((110 * 1048579)) 16995 5995000"
    awk 'BEGIN { for (i = 600000; i > 0; i--)
        printf "{\"ph\":\"X\",\"pid\":1,\"ts\":%d,\"dur\":1}\n", i * 2 }' |
        rows 'select ts, count(*) from slice group by 1 limit 2 offset 599998' - |
        expect_lines '1199998000 1' '1200000000 1'
}

@test "a slice whose parent was filtered out has none, and an unfinished one lasts -1" {
    trace-filter --name serve --name lex "$DATA/jobs.json" |
        rows 'select name, depth, parent_id from slice' - | expect_lines 'serve 0 -' 'lex 2 -'
    echo '[{"ph":"B","name":"open","pid":1,"ts":1},{"ph":"i","name":"last","pid":1,"ts":9}]' |
        rows 'select name, dur, flags from slice' - | expect_lines 'open -1 unfinished' 'last 0 -'
}

@test "Perfetto's joins and views" {
    rows "select process.name, thread.name, count(*) from slice
        join thread_track on slice.track_id = thread_track.id
        join thread using (utid) join process using (upid) group by tid" |
        expect_lines 'server main 5' 'server worker 1 2'
    rows "INCLUDE PERFETTO MODULE slices.with_context;
        select name, pid, track_name from process_slice" | expect_lines 'request 7 request'
    rows 'select t.name, ts, value from counter c join counter_track t on t.id = c.track_id' |
        expect_lines 'queue length 165000 3'
    rows 'select trace_start(), trace_end(), time_to_us(trace_dur()), time_from_ms(1.5)' |
        expect_lines '100000 200000 100 1500000'
    rows "select name from ancestor_slice((select id from slice where name = 'lex'))" |
        expect_lines parse serve
    rows 'select s.name, count(*) from slice s, descendant_slice(s.id) group by s.id' |
        expect_lines 'serve 4' 'parse 2'
}

@test "loading only what a query reads gives the answer of the whole database" {
    trace-sql --db all.db '' "$DATA/jobs.json"
    for query in 'select count(*) from slice' 'select cat, sum(dur) from slice group by 1' \
        'select count(*) from thread join process using (upid)' 'select max(slice_id) from slice' \
        'select count(*) from slice natural join slices' 'select max(id) from thread' \
        'select count(*) from slice join "args" using (arg_set_id)' 'select count(*) from track' \
        'select display_value from args' 'select rowid, name from slice' 'select * from flow' \
        'create view v as select depth from slice; select sum(depth) from v' \
        'select count(*) from descendant_slice(1)' 'select utid, name from thread' \
        "select extract_arg(max(arg_set_id, 0), 'file') from slice" \
        "select extract_arg(arg_set_id, 'args.' || 'file') from slice" \
        "select extract_arg(arg_set_id, \"k\") from (select *, 'file' as k from slice)" \
        "select distinct name from slice where name != 'group'" \
        "select extract_arg(arg_set_id, 'cat') from flow"; do
        trace-sql --db all.db "$query" | expect_same trace-sql "$query" "$DATA/jobs.json"
    done
}

@test "arguments are flattened, typed and found" {
    rows "select key, flat_key, value_type, display_value from args
        join slice using (arg_set_id) where name = 'parse' order by args.id" | expect_lines \
        'args.file args.file string a.h' 'args.opts.list[0].n args.opts.list.n int 4' \
        'args.opts.list[1].n args.opts.list.n real 2.5' 'args.opts.on args.opts.on bool true'
    rows "select EXTRACT_ARG(arg_set_id, 'args.opts.list[0].n') + 1,
        extract_arg(arg_set_id, 'debug.file'), extract_arg(arg_set_id, 'args.none')
        from slice where name = 'parse'" | expect_lines '5 a.h -'
    echo '[{"ph":"i","name":"a","pid":1,"ts":1,"args":{"big":18446744073709551615}}]' |
        rows 'select value_type, display_value from args' - | expect_lines 'uint 18446744073709551615'
}

@test "flows bind to the enclosing slice, the next one, or by bind_id" {
    query='select o.name, i.name, trace_id from flow
        join slice o on o.id = slice_out join slice i on i.id = slice_in'
    rows "$query" | expect_lines 'parse load 9'
    cat >flows.json <<'END'
{"ph":"X","name":"a","pid":1,"ts":0,"dur":9,"bind_id":"0x10","flow_out":true}
{"ph":"s","name":"f","id":1,"pid":1,"ts":0}
{"ph":"X","name":"b","pid":2,"ts":10,"dur":9}
{"ph":"t","name":"f","id":1,"pid":2,"ts":12}
{"ph":"X","name":"c","pid":3,"ts":20,"dur":9,"bind_id":"0x10","flow_in":true}
{"ph":"f","bp":"e","name":"f","id":1,"pid":3,"ts":25}
END
    rows "$query" flows.json | expect_lines 'a b 1' 'a c 16' 'b c 1'
}

@test "async slices that overlap get tracks of their own, which later ones reuse" {
    for event in b,1,0 b,2,1 e,1,5 e,2,6 b,3,10 e,3,11; do
        IFS=, read -r phase id ts <<<"$event"
        echo "{\"ph\":\"$phase\",\"name\":\"r\",\"cat\":\"c\",\"id\":$id,\"pid\":1,\"ts\":$ts}"
    done | rows 'select count(*), count(distinct track_id) from slice' - | expect_lines '3 2'
}

@test "the scheduler's tables" {
    write_switches
    rows 'select name, dur, cpu, end_state, priority from sched join thread using (utid) order by ts' \
        switches.txt | expect_lines 'app 20000 0 D 120' 'disk 35000 0 S 100' 'app 25000 0 S 120'
    rows "select state, dur, w.name from thread_state join thread t using (utid)
        left join thread w on w.utid = waker_utid where t.tid = 10 and dur > 0 order by ts" \
        switches.txt | expect_lines 'Running 20000 -' 'D 30000 -' 'R 5000 disk' 'Running 25000 -'
    rows 'select name from counter_track' switches.txt | expect_lines frames
    rows 'select distinct dur < 0, ts_end - ts - dur from sched order by 1' "$DATA/handoff.ftrace" |
        expect_lines '0 0' '1 -'
}

@test "samples and their frames" {
    printf 'main;work 3\nmain;rest 1\n' >stacks.folded
    rows 'select sample.name, caller.name, weight from sample
        join callsite caller on caller.id = parent_stack_id order by 1' stacks.folded |
        expect_lines 'rest main 1' 'work main 3'
}

@test "scripts in Perfetto's dialect" {
    printf '\xef\xbb\xbf-- slow; ones\r\n%s\r\n' "include perfetto module slices.*;
        CREATE PERFETTO TABLE slow(name STRING, id ID(slice.id)) AS
            SELECT name, id FROM slice WHERE dur > 40000 AND name != ';create view ';
        CREATE PERFETTO INDEX by_id ON slow(id);
        CREATE OR REPLACE PERFETTO VIEW v AS SELECT 1;
        CREATE OR REPLACE PERFETTO VIEW v AS SELECT name FROM slow;
        SELECT * FROM v" >script.sql
    rows -f script.sql "$DATA/jobs.json" | expect_lines serve request
    trace-sql --db kept.db '' "$DATA/jobs.json"
    rows -f script.sql --db kept.db | expect_lines serve request
    rows "attach 'kept.db' as old; select count(*) from old.slice" | expect_lines 8
}

@test "a bad query is refused before the trace is opened" {
    run -2 trace-sql 'select 1; select nope from slice' missing.json
    [ "$output" = 'trace-sql: query: no such column: nope' ]
    run -2 trace-sql 'include perfetto module android.startup; select 1' missing.json
    expect_in "$output" "Android's and Chrome's own modules are not part"
    run -2 trace-sql 'include perfetto module graphs.search; select 1' missing.json
    expect_in "$output" 'there are slices.with_context'
    run -2 trace-sql 'select abs(-9223372036854775807 - 1)' "$DATA/jobs.json"
    expect_in "$output" 'integer overflow'
    run -2 trace-sql
    run -2 trace-sql '' "$DATA/jobs.json"
}

@test "text from a trace stays text" {
    printf '%s' '[{"ph":"i","name":"=x'\''); drop table slice; --\u001b","pid":"a b","ts":1}]' >odd.json
    trace-sql --json 'select name, pid from thread_slice' odd.json | jq -c '.rows[]' |
        expect_lines '{"name":"=x'\''); drop table slice; --\u001b","pid":"a b"}'
    rows 'select name from slice' odd.json | expect_lines "=x'); drop table slice; --\\x1b"
}

@test "--db keeps a database that sqlite3 opens" {
    mkdir scratch
    TMPDIR=scratch trace-sql --db kept.db 'select 1' "$DATA/jobs.json"
    rmdir scratch
    sqlite3 kept.db 'pragma user_version; pragma integrity_check; select count(*) from thread_slice' |
        expect_lines 2 ok 7
    rows "select extract_arg(arg_set_id, 'args.file') from slice where name = 'lex'" --db kept.db |
        expect_lines b.c
    run -2 trace-sql --db kept.db 'delete from slice'
    run -2 trace-sql --db missing.db 'select 1'
    [ ! -e missing.db ]
}

@test "a database of schema 1 opens whole" {
    zstd -qd "$DATA/jobs-v1.db.zst" -o old.db
    rows 'select (select count(*) from thread_or_process_slice), (select count(*) from args),
        (select count(*) from flow), (select count(*) from counter)' --db old.db | expect_lines '8 7 1 1'
}

@test "a failed load, another's file and a newer schema leave the file alone" {
    trace-sql --db kept.db '' "$DATA/jobs.json"
    cp kept.db before.db
    run -2 trace-sql --db kept.db '' "$DATA/jobs.json" missing.json
    cmp kept.db before.db
    sqlite3 other.db 'create table mine(x)'
    sqlite3 kept.db 'pragma user_version = 3'
    cp "$DATA/jobs.json" jobs.json
    for case in 'other.db:not a database' 'jobs.json:not a database' 'kept.db:newer version'; do
        cp "${case%:*}" before
        run -2 trace-sql --db "${case%:*}" 'select 1' "$DATA/jobs.json"
        expect_in "$output" "${case#*:}"
        cmp "${case%:*}" before
    done
}

@test "damage is counted in stats, and a kept database remembers it" {
    head -c 500 "$DATA/jobs.json" >cut.json
    run -3 --separate-stderr trace-sql --tsv --db cut.db \
        "select sum(value) from stats where severity = 'error'" cut.json
    [ "${lines[1]}" = 1 ]
    run -3 trace-sql --db cut.db 'select 1'
}

@test "the example queries" {
    queries=$ROOT/examples/queries
    rows -n 2 -f "$queries/self-time.sql" "$DATA/jobs.json" |
        expect_lines 'main serve 1 50000' 'worker 1 save 1 25000'
    rows -f "$queries/callers.sql" "$DATA/jobs.json" |
        expect_lines 'serve parse 1 30000' 'serve gc 1 20000' 'parse lex 1 10000'
    rows -f "$queries/flow-delays.sql" "$DATA/jobs.json" | expect_lines 'parse load 1 35000'
    write_switches
    rows -f "$queries/slice-states.sql" switches.txt |
        expect_lines 'draw D 30000' 'draw Running 25000' 'draw R 5000'
    sed -e '1a\  <idle>-0 [000] .... 1.000000: cpu_frequency: state=1000 cpu_id=0' \
        -e '4a\  app-10 [000] .... 1.000016: cpu_frequency: state=2000 cpu_id=0' switches.txt |
        rows -f "$queries/cpu-frequencies.sql" - |
        expect_lines 'disk 2000 35000' 'app 2000 29000' 'app 1000 16000'
    rows -f "$queries/launch-delays.sql" - <<'END' | expect_lines 'add 2 6000 9000'
{"ph":"X","cat":"cuda_runtime","name":"launch","pid":1,"ts":1,"dur":1,"args":{"correlation":1}}
{"ph":"X","cat":"cuda_runtime","name":"launch","pid":1,"ts":3,"dur":1,"args":{"correlation":2}}
{"ph":"X","cat":"kernel","name":"add","pid":0,"ts":4,"dur":1,"args":{"correlation":1}}
{"ph":"X","cat":"kernel","name":"add","pid":0,"ts":12,"dur":1,"args":{"correlation":2}}
END
}

@test "a file in the place of the query is pointed out" {
    run -2 trace-sql "$DATA/jobs.json"
    expect_in "$output" 'is a file; give a QUERY before it'
}

@test "NULL is no slice, and has no relatives" {
    echo '[{"ph":"X","ts":1,"dur":5},{"ph":"X","ts":2,"dur":1}]' >in
    trace-sql --tsv 'select count(*) as n from (select * from descendant_slice(null)
        union all select * from ancestor_slice(null))' in | expect_lines n 0
}
