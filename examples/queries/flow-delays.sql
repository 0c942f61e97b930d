-- How long posted tasks, or GPU kernels, waited after the slice that launched them began.
-- trace-sql -n 20 -f examples/queries/flow-delays.sql TRACE
SELECT sender.name AS sender, receiver.name AS receiver, count(*) AS flows,
    max(receiver.ts - sender.ts) AS longest_ns
FROM flow
JOIN slice AS sender ON sender.id = flow.slice_out
JOIN slice AS receiver ON receiver.id = flow.slice_in
GROUP BY 1, 2
ORDER BY longest_ns DESC, 1, 2;
