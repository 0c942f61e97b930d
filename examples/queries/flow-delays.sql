-- How long posted tasks waited after the slice that posted them began. Work on a GPU is left out,
-- since the kernels of a graph have no flows: launch-delays.sql finds them all.
-- trace-sql -n 20 -f examples/queries/flow-delays.sql TRACE
SELECT sender.name AS sender, receiver.name AS receiver, count(*) AS flows,
    max(receiver.ts - sender.ts) AS longest_ns
FROM flow
JOIN slice AS sender ON sender.id = flow.slice_out
JOIN slice AS receiver ON receiver.id = flow.slice_in
WHERE lower(coalesce(receiver.category, '')) NOT IN ('kernel', 'gpu_memcpy', 'gpu_memset', 'memcpy', 'memset')
GROUP BY 1, 2
ORDER BY longest_ns DESC, 1, 2;
