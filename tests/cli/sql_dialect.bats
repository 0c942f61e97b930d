#!/usr/bin/env bats
# What Perfetto adds to SQL: functions, macros, span joins and its library.
load common

# Prints a query's rows without their header. Further arguments are its inputs.
rows() {
    trace-sql -q --tsv "$@" </dev/null | tail -n +2
}

# Takes the join's form and arguments, and the rows (ts, dur, cpu, label) of the tables l and r.
span_join() {
    rows "create view l(ts, dur, cpu, a) as values $2; create view r(ts, dur, cpu, b) as values $3;
        create view l1 as select ts, dur, a from l; create view r1 as select ts, dur, b from r;
        create virtual table j using $1; select * from j"
}

@test "a query that reads no table reads no standard input, but a named file" {
    echo 'no trace' | trace-sql --tsv 'select time_from_hours(2) as ns' | expect_lines ns 7200000000000
    run -2 trace-sql 'select 1' missing.json
}

@test "span joins keep what both cover, all of the left, or all of both" {
    left="(-5, 15, 0, 'a'), (20, 5, 0, 'b')" right="(5, 10, 0, 'x'), (30, 1, 0, 'y')"
    span_join 'span_join(l1, r1)' "$left" "$right" | expect_lines '5 5 a x'
    span_join 'span_left_join(l1, r1)' "$left" "$right" |
        expect_lines '-5 10 a -' '5 5 a x' '20 5 b -'
    span_join 'SPAN_OUTER_JOIN(l1, r1)' "$left" "$right" |
        expect_lines '-5 10 a -' '5 5 a x' '10 5 - x' '20 5 b -' '30 1 - y'
}

@test "span joins by partition, on both sides or on one" {
    left="(0, 10, 2, 'a'), (0, 10, 1, 'b'), (0, 10, null, 'c')" right="(5, 10, 2, 'x'), (20, 5, 3, 'y')"
    span_join 'span_join(l partitioned cpu, r partitioned cpu)' "$left" "$right" |
        expect_lines '5 5 2 a x'
    span_join 'span_outer_join(l partitioned cpu, r partitioned cpu)' "$left" "$right" |
        expect_lines '0 10 1 b -' '0 5 2 a -' '5 5 2 a x' '10 5 2 - x' '20 5 3 - y'
    span_join 'span_join(l partitioned cpu, r1)' "$left" "$right" |
        expect_lines '5 5 1 b x' '5 5 2 a x'
}

@test "an instant joins the row that starts at its time, on either side" {
    halves="(0, 5, 0, 'first'), (5, 5, 0, 'second')" instant="(5, 0, 0, 'i')"
    span_join 'span_join(l1, r1)' "$halves" "$instant" | expect_lines '5 0 second i'
    span_join 'span_join(l1, r1)' "$instant" "$halves" | expect_lines '5 0 i second'
}

@test "a span join refuses rows that overlap, and tables that do not fit" {
    run -2 trace-sql 'create view a as select ts, dur from slice;
        create virtual table j using span_join(a, a); select * from j' "$DATA/jobs.json"
    expect_in "$output" 'rows of a overlap at ts 105000'
    for case in 'slice, slice:duplicate column' 'slice:write CREATE VIRTUAL' \
        'sched partitioned cpu, slice partitioned depth:by one column' \
        'trace_bounds, slice:no such column' 'sched partitioned nope, slice:no such column'; do
        run -2 trace-sql "create virtual table j using span_join(${case%:*})" missing.json
        expect_in "$output" "${case#*:}"
    done
}

@test "a span join loads what its tables read" {
    rows "create view a as select ts, dur, name as outer_name from slice where name = 'serve';
        create view b as select ts, dur, name from slice where depth = 1;
        create virtual table j using span_join(a, b);
        create virtual table if not exists j using span_join(a, b);
        select * from j" "$DATA/jobs.json" |
        expect_lines '110000 30000 serve parse' '160000 20000 serve gc'
}

@test "percentiles interpolate, skip NULL, and work in windows" {
    numbers='with t(x) as (values (10), (-2.5), (null), (40), (20))'
    rows "$numbers select percentile(x, 0), percentile(x, 25), median(x), percentile(x, 100) from t" |
        expect_lines '-2.5 6.875 15 40'
    rows "$numbers select median(x) over (order by x rows 1 preceding) from t" |
        expect_lines - -2.5 3.75 15 30
    rows "$numbers select last_non_null(x) over (rows 1 preceding) from t" |
        expect_lines 10 -2.5 -2.5 40 20
    run -2 trace-sql "$numbers select percentile(x, 101) from t"
    run -2 trace-sql "$numbers select percentile(x, abs(x)) from t"
    run -2 trace-sql "select percentile('text', 50)"
}

@test "a percentile of more values than it keeps in memory" {
    rows 'with recursive t(x) as (select 600000 union all select x - 1 from t where x > 0)
        select percentile(x, 99) from t' | expect_lines 594000
}

@test "functions return a value or a table, call themselves and are replaced" {
    rows "create perfetto function factorial(n LONG) returns LONG as
            select iif(\$n < 2, 1, \$n * factorial(\$n - 1));
        create perfetto function longest(depth LONG, n LONG) returns table(name STRING) as
            select name from slice where depth = \$depth order by dur desc limit \$n;
        create perfetto function f() returns STRING as select 'old';
        create perfetto table before as select f() as was;
        create or replace perfetto function f() returns STRING as select 'new';
        select name, factorial(5), was, f() from before, longest(0, 2)" "$DATA/jobs.json" |
        expect_lines 'serve 120 old new' 'request 120 old new'
}

@test "a faulty function is refused with its cause" {
    while IFS='|' read -r query message; do
        run -2 trace-sql "create perfetto function $query" "$DATA/jobs.json"
        expect_in "$output" "$message"
    done <<'END'
f(x LONG) returns LONG as select $y|f has no parameter $y
f(x LONG) returns LONG as select 1, 2|a SELECT of one column
f(x LONG) as select 1|define f as NAME(
f() returns LONG as select ts from slice; select f()|more than one row
f() returns LONG as select f(); select f()|more than 1000 deep
f() returns table(x LONG) as select * from f()|cannot call itself
f(x LONG) returns table(y LONG) as select $x as y; select * from f()|wrong number of arguments
END
}

@test "macros expand, also within each other, and leave strings alone" {
    rows "create perfetto macro twice(x Expr) returns Expr as (\$x) * 2; -- a comment
        create perfetto macro top(t TableOrSubquery) returns TableOrSubquery as
            (select max(twice!(n)) as n from \$t);
        select n, cast_int!(twice!(max(1.5, 1))), 'twice!(1)', n!=(8) from top!((select 4 as n))" |
        expect_lines '8 3 twice!(1) 0'
    run -2 trace-sql 'create perfetto macro m() returns Expr as m!(); select m!()'
    expect_in "$output" 'nest more than'
    run -2 trace-sql 'select nope!(1)'
    expect_in "$output" 'no such macro: nope'
}

@test "a script's own names outrank the library's, and a trigger stays whole" {
    rows 'create table counters(x); create temp trigger t after insert on counters begin
        update counters set x = x + 1; end; insert into counters values (1); select * from counters' |
        expect_lines 2
}

@test "flows before and after a slice pass through its relatives" {
    cat >flows.json <<'END'
{"ph":"X","name":"a","pid":1,"ts":0,"dur":9,"bind_id":1,"flow_out":true}
{"ph":"X","name":"b","pid":2,"ts":10,"dur":9,"bind_id":1,"flow_in":true}
{"ph":"X","name":"in b","pid":2,"ts":11,"dur":1,"bind_id":2,"flow_out":true}
{"ph":"X","name":"c","pid":3,"ts":20,"dur":9,"bind_id":2,"flow_in":true}
END
    arrows() {
        rows "select o.name || '>' || i.name from slice s, $1(s.id) join slice o on o.id = slice_out
            join slice i on i.id = slice_in where s.name = '$2' order by 1" flows.json
    }
    arrows following_flow a | expect_lines 'a>b' 'in b>c'
    arrows preceding_flow c | expect_lines 'a>b' 'in b>c'
    arrows directly_connected_flow b | expect_lines 'a>b'
    zstd -qd "$DATA/jobs-v1.db.zst" -o old.db
    cp old.db before.db
    rows 'select slice_out, slice_in from following_flow(1)' --db old.db | expect_lines '3 6'
    cmp old.db before.db
}

@test "slices by their stack, and by their relatives" {
    stack="(select stack_id from slice_with_stack_id where name = 'parse')"
    rows "include perfetto module slices.stack; select name from ancestor_slice_by_stack($stack)" \
        "$DATA/jobs.json" | expect_lines serve parse
    rows "select name from descendant_slice_by_stack($stack)" "$DATA/jobs.json" |
        expect_lines parse lex ready
    rows 'select slice_is_ancestor(1, 4), slice_is_ancestor(4, 1), slice_is_ancestor(1, 1)' \
        "$DATA/jobs.json" | expect_lines '1 0 0'
}

@test "intervals are counted and merged, and counters become intervals" {
    t='create view t(ts, dur, k) as values (0, 10, 1), (5, 10, 2), (17, 3, 1), (18, -1, 1);'
    rows "$t select * from intervals_overlap_count!(t, ts, dur)" |
        expect_lines '0 1' '5 2' '10 1' '15 0' '17 1' '18 2' '20 1'
    rows "$t select * from interval_merge_overlapping!(t, 0)" | expect_lines '0 15' '17 3'
    rows "$t select * from interval_merge_overlapping!(t, 2)" | expect_lines '0 20'
    rows "$t select * from interval_merge_overlapping_partitioned!(t, (k))" |
        expect_lines '0 10 1' '17 3 1' '5 10 2'
    for sample in 1,5 2,5 3,5 4,5 5,7 9,7; do
        echo "{\"ph\":\"C\",\"name\":\"c\",\"pid\":1,\"ts\":${sample%,*},\"args\":{\"v\":${sample#*,}}}"
    done >counter.json
    rows 'select ts, dur, value, delta_value from counter_leading_intervals!(counter)' counter.json |
        expect_lines '1000 1000 5 -' '2000 2000 5 0' '4000 1000 5 0' '5000 4000 7 2' '9000 0 7 0'
}

# Without an index, each of these would take hours.
@test "a join on two arguments does not compare every pair of slices" {
    awk 'BEGIN { for (i = 0; i < 30000; i++)
        printf "{\"ph\":\"X\",\"name\":\"%s\",\"pid\":1,\"ts\":%d,\"dur\":1,\"args\":{\"n\":%d}}\n",
            i % 2 ? "kernel" : "launch", i, i / 2 }' >pairs.json
    direct="select count(*), sum(b.ts - a.ts) from slice a, thread_slice b where a.name = 'launch' and
        b.name = 'kernel' and extract_arg(a.arg_set_id, 'n') = extract_arg(b.arg_set_id, 'args.n')"
    rows --db pairs.db "$direct" pairs.json | expect_lines '15000 15000000'
    rows --db pairs.db "$direct" | expect_lines '15000 15000000'
    rows "select count(*) from (select extract_arg(arg_set_id, 'n') as n from slice)
        join (select extract_arg(arg_set_id, 'n') as n from slice) using (n)" pairs.json |
        expect_lines 60000
}

@test "a join on two arguments that no index serves is refused, with a form that works" {
    awk 'BEGIN { for (i = 0; i < 2000; i++)
        printf "{\"ph\":\"i\",\"name\":\"a\",\"pid\":1,\"ts\":%d,\"args\":{\"n\":%d}}\n", i, i }' >many.json
    run -2 trace-sql "create table t as select * from slice; select count(*) from t a join t b
        on extract_arg(a.arg_set_id, 'n') = extract_arg(b.arg_set_id, 'n')" many.json
    advice=${output#*column first: }
    advice=${advice/KEY/n}
    rows "${advice/.../count(*)}" many.json | expect_lines 2000
}
