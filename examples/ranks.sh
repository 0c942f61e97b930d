#!/bin/sh
# Merges the PyTorch traces of several ranks, and tells how busy each GPU was and how much of its
# work overlapped communication. It makes up the traces of four ranks first, in DIR.
# Usage: ranks.sh DIR
set -eu
mkdir -p "${1:?usage: ranks.sh DIR}"
cd "$1"

# Ten steps of 10 ms. Rank N computes for 4 + N ms, and its all-reduce runs from the last
# millisecond of that until the slowest rank is done. Each rank's clock has its own origin.
make_rank() {
    awk -v rank="$1" '
    function slice(cat, name, pid, tid, start, dur) {
        printf ",\n{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": %d, ",
            cat, name, pid, tid
        printf "\"ts\": %d.000, \"dur\": %d.000}", (9 - rank) * 1e6 + start, dur
    }
    BEGIN {
        printf "{\"schemaVersion\": 1, \"distributedInfo\": {\"rank\": %d},\n", rank
        printf "\"baseTimeNanoseconds\": 170000000%d000000000, \"traceEvents\": [\n", rank
        printf "{\"ph\": \"M\", \"name\": \"process_name\", \"pid\": 0, \"tid\": 0, "
        printf "\"args\": {\"name\": \"GPU of rank %d\"}}", rank
        for (at = 0; at < 100000; at += 10000) {
            slice("user_annotation", "ProfilerStep", 4000, 4000, at, 10000)
            slice("kernel", "gemm", 0, 7, at, (4 + rank) * 1000)
            slice("kernel", "ncclKernel_AllReduce", 0, 20, at + (3 + rank) * 1000, (5 - rank) * 1000)
        }
        print "]}"
    }' >"rank$1.json"
}
for rank in 0 1 2 3; do
    make_rank "$rank"
done

trace-fmt --json -o merged.json rank?.json
printf 'merged.json shows all ranks on one clock.\n\nBusy and idle time of each GPU\n'
trace-filter --cat kernel rank?.json | trace-stat --busy --by input --sort input
printf '\nEach kernel, and how much of it overlaps communication\n'
trace-filter --cat kernel rank?.json | trace-stat --busy --by input,name --sort input --overlap 'nccl*'
