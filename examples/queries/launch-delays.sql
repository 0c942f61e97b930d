-- How long the GPU kernels of a PyTorch trace waited after their launches began. Give it one
-- rank's trace, since each rank numbers its launches anew.
-- trace-sql -n 20 -f examples/queries/launch-delays.sql TRACE
SELECT kernel.name, count(*) AS launches,
    cast_int!(percentile(kernel.ts - launch.ts, 50)) AS median_ns,
    max(kernel.ts - launch.ts) AS longest_ns
FROM slice AS kernel
JOIN slice AS launch
    ON extract_arg(launch.arg_set_id, 'correlation') = extract_arg(kernel.arg_set_id, 'correlation')
WHERE kernel.category = 'kernel' AND launch.category IN ('cuda_runtime', 'cuda_driver')
GROUP BY kernel.name
ORDER BY longest_ns DESC, kernel.name;
