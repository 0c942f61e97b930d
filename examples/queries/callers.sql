-- The costliest pairs of caller and callee.
-- trace-sql -n 20 -f examples/queries/callers.sql TRACE
SELECT parent.name AS caller, child.name AS callee, count(*) AS calls, sum(child.dur) AS total_ns
FROM slice AS child
JOIN slice AS parent ON parent.id = child.parent_id
WHERE child.dur > 0
GROUP BY caller, callee
ORDER BY total_ns DESC, callee;
