# Small traces for the tests of trace-link and trace-critical. Times are in microseconds.

# Each argument is "X TID START DURATION NAME", or a flow point "PHASE TID TIME ID".
events() {
    printf '%s\n' "$@" | awk '{
        printf "{\"ph\":\"%s\",\"pid\":1,\"tid\":%d,\"ts\":%d,", $1, $2, $3
        if ($1 == "X") printf "\"dur\":%d,\"name\":\"%s\"}\n", $4, $5
        else printf "\"id\":%d,\"bp\":\"e\"}\n", $4
    }'
}

# One training step. The copy has no launch, and one kernel seems to start before its own.
gpu_trace() {
    jq -n '{distributedInfo: {rank: 5}, traceEvents: ([
        [9, 9, "user_annotation", "ProfilerStep#2", 0, 100], [0, 7, "gpu_user_annotation", "ProfilerStep#2", 10, 70],
        [0, 7, "gpu_memcpy", "upload", 1, 2, 99],
        [9, 9, "cpu_op", "sum", 4, 4], [9, 9, "cuda_runtime", "cudaLaunchKernel", 6, 1, 1], [0, 7, "kernel", "early", 5, 3, 1],
        [9, 9, "cpu_op", "graph", 10, 10], [9, 9, "cuda_runtime", "cudaGraphLaunch", 15, 2, 2],
        [0, 7, "kernel", "first", 20, 28, 2], [0, 7, "kernel", "second", 50, 30, 2],
        [9, 9, "cpu_op", "reduce", 20, 3], [9, 9, "cuda_runtime", "cudaLaunchKernel", 20, 1, 3],
        [0, 8, "kernel", "ncclKernel_AllReduce", 30, 55, 3],
        [9, 9, "cuda_runtime", "cudaStreamSynchronize", 25, 65, 4], [0, 7, "cuda_sync", "Stream Sync", 25, 65, 4]
        | {ph: "X", pid: .[0], tid: .[1], cat: .[2], name: .[3], ts: .[4], dur: .[5], args: {correlation: .[6], stream: .[1]}}]
        + [{ph: "M", pid: 0, name: "process_name", args: {name: "python3"}},
           {ph: "M", pid: 0, name: "process_labels", args: {labels: "GPU 0"}}])}'
}
