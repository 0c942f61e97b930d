-- How long each thread ran at each CPU frequency.
-- trace-sql -n 20 -f examples/queries/cpu-frequencies.sql TRACE-WITH-SCHEDULER-AND-POWER-EVENTS
INCLUDE PERFETTO MODULE linux.cpu.frequency;

CREATE PERFETTO VIEW runs AS SELECT ts, dur, ucpu, utid FROM sched WHERE dur > 0;
CREATE PERFETTO VIEW speeds AS SELECT ts, dur, ucpu, freq FROM cpu_frequency_counters WHERE dur > 0;
CREATE VIRTUAL TABLE runs_at_speed USING SPAN_JOIN(runs PARTITIONED ucpu, speeds PARTITIONED ucpu);

SELECT coalesce(name, tid) AS thread, freq AS khz, sum(dur) AS ns
FROM runs_at_speed
JOIN thread USING (utid)
GROUP BY utid, freq
ORDER BY ns DESC, thread;
