-- How much of each top-level slice its thread ran, slept or waited for a CPU.
-- trace-sql -f examples/queries/slice-states.sql TRACE-WITH-SCHEDULER-EVENTS
INCLUDE PERFETTO MODULE slices.with_context;

SELECT s.name, t.state, sum(min(s.ts + s.dur, t.ts + t.dur) - max(s.ts, t.ts)) AS ns
FROM thread_slice AS s
JOIN thread_state AS t ON t.utid = s.utid AND t.ts < s.ts + s.dur AND t.ts + t.dur > s.ts
WHERE s.depth = 0 AND s.dur > 0 AND t.dur > 0
GROUP BY s.name, t.state
ORDER BY s.name, ns DESC;
