-- The functions, macros and views that Perfetto's queries expect, beyond the tables of schema.c.
-- Each statement opens with CREATE PERFETTO KIND NAME, and uses only those before it.
-- The types are for the reader: a function's columns are those of its SELECT.

CREATE PERFETTO MACRO cast_int(value Expr) RETURNS Expr AS CAST($value AS INT);
CREATE PERFETTO MACRO cast_double(value Expr) RETURNS Expr AS CAST($value AS REAL);
CREATE PERFETTO MACRO cast_string(value Expr) RETURNS Expr AS CAST($value AS TEXT);

CREATE PERFETTO FUNCTION trace_start() RETURNS LONG AS SELECT start_ts FROM main.trace_bounds;
CREATE PERFETTO FUNCTION trace_end() RETURNS LONG AS SELECT end_ts FROM main.trace_bounds;
CREATE PERFETTO FUNCTION trace_dur() RETURNS LONG AS SELECT trace_end() - trace_start();

-- time.conversion

CREATE PERFETTO FUNCTION time_from_ns(n LONG) RETURNS LONG AS SELECT $n * 1;
CREATE PERFETTO FUNCTION time_from_us(n LONG) RETURNS LONG AS SELECT $n * 1000;
CREATE PERFETTO FUNCTION time_from_ms(n LONG) RETURNS LONG AS SELECT $n * 1000000;
CREATE PERFETTO FUNCTION time_from_s(n LONG) RETURNS LONG AS SELECT $n * 1000000000;
CREATE PERFETTO FUNCTION time_from_min(n LONG) RETURNS LONG AS SELECT $n * 60000000000;
CREATE PERFETTO FUNCTION time_from_hours(n LONG) RETURNS LONG AS SELECT $n * 3600000000000;
CREATE PERFETTO FUNCTION time_from_days(n LONG) RETURNS LONG AS SELECT $n * 86400000000000;
CREATE PERFETTO FUNCTION time_to_ns(ns LONG) RETURNS LONG AS SELECT $ns / 1;
CREATE PERFETTO FUNCTION time_to_us(ns LONG) RETURNS LONG AS SELECT $ns / 1000;
CREATE PERFETTO FUNCTION time_to_ms(ns LONG) RETURNS LONG AS SELECT $ns / 1000000;
CREATE PERFETTO FUNCTION time_to_s(ns LONG) RETURNS LONG AS SELECT $ns / 1000000000;
CREATE PERFETTO FUNCTION time_to_min(ns LONG) RETURNS LONG AS SELECT $ns / 60000000000;
CREATE PERFETTO FUNCTION time_to_hours(ns LONG) RETURNS LONG AS SELECT $ns / 3600000000000;
CREATE PERFETTO FUNCTION time_to_days(ns LONG) RETURNS LONG AS SELECT $ns / 86400000000000;

-- The relatives of a slice

CREATE PERFETTO FUNCTION ancestor_slice(id LONG) RETURNS TABLE AS
WITH RECURSIVE family(member) AS (
    SELECT parent_id FROM main.slice WHERE id = $id
    UNION ALL SELECT parent_id FROM family JOIN main.slice ON id = member
)
SELECT slice.* FROM family CROSS JOIN main.slice ON id = member;

CREATE PERFETTO FUNCTION descendant_slice(id LONG) RETURNS TABLE AS
WITH RECURSIVE family(member) AS (
    SELECT id FROM main.slice WHERE parent_id = $id
    UNION ALL SELECT id FROM family JOIN main.slice ON parent_id = member
)
SELECT slice.* FROM family CROSS JOIN main.slice ON id = member;

CREATE PERFETTO FUNCTION slice_is_ancestor(ancestor_id LONG, id LONG) RETURNS BOOL AS
SELECT EXISTS (SELECT 1 FROM ancestor_slice($id) WHERE id = $ancestor_id);

-- slices.hierarchy

CREATE PERFETTO FUNCTION _slice_ancestor_and_self(id LONG) RETURNS TABLE AS
SELECT * FROM main.slice WHERE id = $id
UNION ALL SELECT * FROM (SELECT * FROM ancestor_slice($id) ORDER BY depth);

CREATE PERFETTO FUNCTION _slice_descendant_and_self(id LONG) RETURNS TABLE AS
SELECT * FROM main.slice WHERE id = $id
UNION ALL SELECT * FROM (SELECT * FROM descendant_slice($id) ORDER BY id);

-- slices.stack

CREATE PERFETTO VIEW slice_with_stack_id AS
SELECT id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur,
    stack_id, parent_stack_id
FROM main.slice;

CREATE PERFETTO FUNCTION ancestor_slice_by_stack(stack_id LONG) RETURNS TABLE AS
SELECT * FROM main.slice WHERE id IN (
    SELECT relative.id FROM main.slice AS s, _slice_ancestor_and_self(s.id) AS relative
    WHERE s.stack_id = $stack_id
)
ORDER BY ts, id;

CREATE PERFETTO FUNCTION descendant_slice_by_stack(stack_id LONG) RETURNS TABLE AS
SELECT * FROM main.slice WHERE id IN (
    SELECT relative.id FROM main.slice AS s, _slice_descendant_and_self(s.id) AS relative
    WHERE s.stack_id = $stack_id
)
ORDER BY ts, id;

-- The flows around a slice. UNION drops a slice that was reached before, so a cycle ends.

CREATE PERFETTO FUNCTION following_flow(id LONG) RETURNS TABLE AS
WITH RECURSIVE reached(member) AS (
    SELECT $id
    UNION SELECT slice_in FROM reached JOIN main.flow ON slice_out = member
    UNION SELECT id FROM reached JOIN main.slice ON parent_id = member
)
SELECT flow.* FROM reached CROSS JOIN main.flow ON slice_out = member;

CREATE PERFETTO FUNCTION preceding_flow(id LONG) RETURNS TABLE AS
WITH RECURSIVE reached(member) AS (
    SELECT $id
    UNION SELECT slice_out FROM reached JOIN main.flow ON slice_in = member
    UNION SELECT parent_id FROM reached JOIN main.slice ON id = member
)
SELECT flow.* FROM reached CROSS JOIN main.flow ON slice_in = member;

CREATE PERFETTO FUNCTION directly_connected_flow(id LONG) RETURNS TABLE AS
WITH RECURSIVE
    earlier(member) AS (
        SELECT $id UNION SELECT slice_out FROM earlier JOIN main.flow ON slice_in = member
    ),
    later(member) AS (
        SELECT $id UNION SELECT slice_in FROM later JOIN main.flow ON slice_out = member
    )
SELECT flow.* FROM earlier CROSS JOIN main.flow ON slice_in = member
UNION SELECT flow.* FROM later CROSS JOIN main.flow ON slice_out = member;

-- counters.intervals

CREATE PERFETTO VIEW counters AS
SELECT c.id, c.ts, c.track_id, c.value, c.arg_set_id, t.name, t.unit
FROM main.counter AS c CROSS JOIN main.counter_track AS t ON t.id = c.track_id;

-- Of a run of equal values, Perfetto keeps the first two and the one before the next change.
CREATE PERFETTO MACRO counter_leading_intervals(samples TableOrSubquery)
RETURNS TableOrSubquery AS (
    SELECT id, ts, lead(ts, 1, trace_end()) OVER by_time - ts AS dur, track_id, value,
        lead(value) OVER by_time AS next_value, value - lag(value) OVER by_time AS delta_value
    FROM (
        SELECT id, ts, track_id, CAST(value AS REAL) AS value,
            value IS NOT lag(value) OVER by_time OR value IS NOT lag(value, 2) OVER by_time
                OR value != lead(value) OVER by_time AS is_kept
        FROM $samples
        WINDOW by_time AS (PARTITION BY track_id ORDER BY ts, id)
    )
    WHERE is_kept
    WINDOW by_time AS (PARTITION BY track_id ORDER BY ts, id)
);

-- linux.cpu.frequency

CREATE PERFETTO TABLE cpu_frequency_counters AS
SELECT c.id, c.track_id, c.ts, c.dur, cast_int!(c.value) AS freq,
    t.machine_id * 4096 + t.cpu AS ucpu, t.cpu
FROM counter_leading_intervals!((
    SELECT * FROM main.counter
    WHERE track_id IN (SELECT id FROM main.cpu_counter_track WHERE name = 'cpufreq')
)) AS c
CROSS JOIN main.cpu_counter_track AS t ON t.id = c.track_id;

-- intervals.overlap. An interval with a dur of -1 never ends.

CREATE PERFETTO MACRO intervals_overlap_count_by_group(
    intervals TableOrSubquery, ts ColumnName, dur ColumnName, group_name ColumnName
) RETURNS TableOrSubquery AS (
    SELECT ts, sum(sum(change)) OVER (PARTITION BY group_name ORDER BY ts) AS value, group_name
    FROM (
        SELECT $ts AS ts, 1 AS change, $group_name AS group_name FROM $intervals
        UNION ALL SELECT $ts + $dur, -1, $group_name FROM $intervals WHERE $dur != -1
    )
    GROUP BY group_name, ts
    ORDER BY ts, group_name
);

CREATE PERFETTO MACRO intervals_overlap_count(
    intervals TableOrSubquery, ts ColumnName, dur ColumnName
) RETURNS TableOrSubquery AS (
    SELECT ts, value FROM intervals_overlap_count_by_group!($intervals, $ts, $dur, NULL)
);

-- An interval opens a new group when it starts after all earlier ones have ended.
CREATE PERFETTO MACRO interval_merge_overlapping_partitioned(
    intervals TableOrSubquery, keys ColumnNameList
) RETURNS TableOrSubquery AS (
    SELECT min(ts) AS ts, max(ts + dur) - min(ts) AS dur, metasql_unparenthesize_exprlist!($keys)
    FROM (
        SELECT *, sum(_opens) OVER (
            PARTITION BY metasql_unparenthesize_exprlist!($keys) ORDER BY ts
        ) AS _group
        FROM (
            SELECT *, ts > max(ts + dur) OVER (
                PARTITION BY metasql_unparenthesize_exprlist!($keys) ORDER BY ts
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) IS NOT FALSE AS _opens
            FROM $intervals WHERE dur >= 0
        )
    )
    GROUP BY metasql_unparenthesize_exprlist!($keys), _group
);

CREATE PERFETTO MACRO interval_merge_overlapping(intervals TableOrSubquery, gap Expr)
RETURNS TableOrSubquery AS (
    SELECT ts, dur - ($gap) AS dur FROM interval_merge_overlapping_partitioned!(
        (SELECT ts, dur + ($gap) AS dur, 0 AS _all FROM $intervals WHERE dur >= 0), (_all)
    )
);

-- sched.thread_level_parallelism

CREATE PERFETTO TABLE sched_runnable_thread_count AS
SELECT ts, value AS runnable_thread_count
FROM intervals_overlap_count!((SELECT ts, dur FROM main.thread_state WHERE state = 'R'), ts, dur);

CREATE PERFETTO TABLE sched_uninterruptible_sleep_thread_count AS
SELECT ts, value AS uninterruptible_sleep_thread_count
FROM intervals_overlap_count!((SELECT ts, dur FROM main.thread_state WHERE state = 'D'), ts, dur);

CREATE PERFETTO TABLE sched_active_cpu_count AS
SELECT ts, value AS active_cpu_count FROM intervals_overlap_count!(main.sched, ts, dur);
