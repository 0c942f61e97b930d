-- Where each thread spent its own time.
-- trace-sql -n 20 -f examples/queries/self-time.sql TRACE
INCLUDE PERFETTO MODULE slices.with_context;
INCLUDE PERFETTO MODULE slices.self_dur;

SELECT coalesce(thread_name, tid) AS thread, name, count(*) AS calls, sum(self_dur) AS self_ns
FROM thread_slice
JOIN slice_self_dur USING (id)
WHERE dur > 0 AND flags IS NOT 'summary'
GROUP BY utid, name
ORDER BY self_ns DESC, name;
