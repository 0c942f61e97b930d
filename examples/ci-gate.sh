#!/bin/sh
# A CI job: records runs of two commands, and fails if a step of the new one is over 10 % slower.
# Usage: ci-gate.sh 'OLD COMMAND' 'NEW COMMAND' [SUMMARY]
# The summary is added to SUMMARY, else to GitHub's job page, else to summary.md.
#
# It records five runs of each command, and five more for as long as a verdict is unsure.
# MAX_RUNS (20) caps them. METRIC (total) may be cpu, which other jobs on the machine disturb less.
# A step that is still unsure at the cap is reported, and fails only if STRICT is set.
set -eu
if [ -z "${1:-}" ] || [ -z "${2:-}" ]; then
    echo "usage: ci-gate.sh 'OLD COMMAND' 'NEW COMMAND' [SUMMARY]" >&2
    exit 2
fi
if ! command -v trace-record >/dev/null; then
    echo 'ci-gate.sh: trace-record is not on PATH; add build/bin to it, or run make install' >&2
    exit 2
fi
old=$1
new=$2
summary=${3:-${GITHUB_STEP_SUMMARY:-summary.md}}
runs=$(mktemp -d)
trap 'rm -rf "$runs"' EXIT
mkdir "$runs/old" "$runs/new"

# trace-diff refuses runs that ended differently, but not runs that all failed alike.
record() {
    trace-record --name 'whole run' -o "$runs/$1/$run.trace" -- sh -c "$2" || {
        printf '### Performance: run %d of the %s command failed\n' "$run" "$1" | tee -a "$summary" >&2
        exit 2
    }
}

gate() {
    trace-diff --runs --metric "${METRIC:-total}" --fail-over 10% "$@" "$runs/old" "$runs/new"
}

# Whether a step is unsure, and none has failed.
is_unsure() {
    gate --tsv -o "$runs/verdicts" 2>/dev/null && cut -f 7 "$runs/verdicts" | grep -qx unsure
}

run=0
while [ "$run" -eq 0 ] || { [ "$run" -lt "${MAX_RUNS:-20}" ] && is_unsure; }; do
    # The sides take turns, so that a slow spell of the machine falls on both.
    for _ in 1 2 3 4 5; do
        run=$((run + 1))
        record old "$old"
        record new "$new"
    done
done

status=0
table=$(gate --markdown -n 20 ${STRICT:+--strict}) || status=$?
case $status in
0) verdict='no step is over 10 % slower' ;;
1) verdict='a step is over 10 % slower' ;;
*) verdict='the runs could not be compared' ;;
esac
if is_unsure; then
    verdict="a step may be slower, but $run runs of each command were too noisy to tell"
fi
printf '### Performance: %s\n\n%s\n' "$verdict" "$table" >>"$summary"
echo "ci-gate.sh: $verdict; the table is in $summary" >&2
exit "$status"
