# Shared by the *.bench scripts, which `make bench` runs with the tools on PATH.
set -euo pipefail
export LC_ALL=C
BENCH_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
RUNS=${RUNS:-5}
mkdir -p "$WORKLOADS"
cd "$WORKLOADS"

# Records the named workloads, unless they are there.
workloads() {
    "$BENCH_DIR/make-workloads.sh" . "$@"
}

heading() {
    printf '\n%s\n' "$1"
}

# Prints the least wall time of a shell command, in seconds: noise only adds time.
least_seconds() {
    local results
    results=$(mktemp)
    hyperfine --shell 'bash -o pipefail' --warmup 1 --runs "$RUNS" --style none \
        --export-json "$results" "$1" 2>/dev/null || {
        echo "failed: $1" >&2
        return 1
    }
    jq '.results[0].min' "$results"
    rm "$results"
}

# at_most LABEL VALUE TARGET [DETAIL]: prints a figure beside its target, or beside "-" for none.
at_most() {
    awk -v label="$1" -v value="$2" -v target="$3" -v detail="${4:-}" 'BEGIN {
        verdict = target == "-" ? "" : value + 0 <= target + 0 ? "met" : "MISSED"
        printf "  %-52s %8.2f  target %-5s %-6s  %s\n", label, value, target, verdict, detail
    }'
}

# ratio LABEL TARGET COMMAND YARDSTICK: times both, and prints how many times longer COMMAND takes.
ratio() {
    local ours theirs
    ours=$(least_seconds "$3")
    theirs=$(least_seconds "$4")
    at_most "$1" "$(jq -n "$ours / $theirs")" "$2" "$(printf '%.3f s / %.3f s' "$ours" "$theirs")"
}

# peak_memory LABEL TARGET_MB COMMAND: prints the peak memory of its largest process, in MB.
peak_memory() {
    local kilobytes
    kilobytes=$({ /usr/bin/time -f %M bash -o pipefail -c "{ $3; } >/dev/null 2>&1"; } 2>&1)
    at_most "$1" "$(jq -n "$kilobytes * 1024 / 1e6")" "$2" MB
}
