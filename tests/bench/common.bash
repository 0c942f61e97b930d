# Shared by the *.bench scripts, which `make bench` runs with the tools on PATH.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
BENCH_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
RUNS=${RUNS:-5}
mkdir -p "$WORKLOADS"
cd "$WORKLOADS"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Records the named workloads, unless they are there.
workloads() {
    "$BENCH_DIR/make-workloads.sh" . "$@"
}

# Keeps FILE.gz and FILE.zst beside a workload, as those programs write them by default.
compressed() {
    [[ $1.gz -nt $1 ]] || { gzip <"$1" >"$1.part" && mv "$1.part" "$1.gz"; }
    [[ $1.zst -nt $1 ]] || { zstd <"$1" >"$1.part" && mv "$1.part" "$1.zst"; }
}

heading() {
    printf '\n%s\n' "$1"
}

# Prints a shell command's least wall time (noise only adds time) and mean CPU time, in seconds,
# and the peak memory of its largest process, in MB. A script measures each command once,
# over RUNS runs, or as few as three of a slow one.
measure() {
    local memo
    memo=$scratch/$(md5sum <<<"$1" | cut -c1-32)
    [[ -e $memo.json ]] ||
        /usr/bin/time -f %M -o "$memo.kb" hyperfine --shell 'bash -o pipefail' --style none \
            --min-runs $((RUNS < 3 ? RUNS : 3)) --max-runs "$RUNS" \
            --export-json "$memo.json" "$1" 2>/dev/null || {
        echo "failed: $1" >&2
        return 1
    }
    jq -r --argjson kb "$(<"$memo.kb")" \
        '.results[0] | "\(.min) \(.user + .system) \($kb * 1024 / 1e6)"' "$memo.json"
}

least_seconds() {
    measure "$1" | cut -d' ' -f1
}

# at_most LABEL VALUE TARGET [DETAIL]: prints a figure beside its target, or beside "-" for none.
at_most() {
    [[ -n $2 ]] || {
        echo "no figure for: $1" >&2
        return 1
    }
    awk -v label="$1" -v value="$2" -v target="$3" -v detail="${4:-}" 'BEGIN {
        verdict = target == "-" ? "" : value + 0 <= target + 0 ? "met" : "MISSED"
        printf "  %-52s %8.2f  target %-5s %-6s  %s\n", label, value, target, verdict, detail
    }'
}

# ratio LABEL TARGET COMMAND YARDSTICK...: prints how many times longer COMMAND takes than the
# slowest yardstick.
ratio() {
    local ours theirs
    ours=$(least_seconds "$3")
    theirs=$(for yardstick in "${@:4}"; do least_seconds "$yardstick"; done | sort -g | tail -n 1)
    at_most "$1" "$(jq -n "$ours / $theirs")" "$2" "$(printf '%.3f s / %.3f s' "$ours" "$theirs")"
}

# peak_memory LABEL TARGET_MB COMMAND: prints the peak memory of its largest process, in MB.
peak_memory() {
    local megabytes
    megabytes=$(RUNS=1 measure "$3" | cut -d' ' -f3)
    at_most "$1" "$megabytes" "$2" MB
}

# Each tool that reads traces, and each output.
# shellcheck disable=SC2034
JOBS=(trace-{sort,slice,filter,link,critical,stat,callgraph,diff,sql,report,fmt}
    'trace-fmt --'{csv,jsonl,json,perfetto,timeline,folded,tree,html,svg,pprof})

# command_for JOB INPUT: prints the command line of a job, with the operands that it needs.
command_for() {
    case $1 in
    trace-filter) echo "$1 --name '*e*' $2" ;;
    trace-diff) echo "$1 $2 $2" ;;
    trace-sql) echo "$1 'select name, sum(dur) from slice group by 1' $2" ;;
    *) echo "$1 $2" ;;
    esac
}
