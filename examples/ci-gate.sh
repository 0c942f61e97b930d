#!/bin/sh
# A CI job: records five runs of two commands, and fails if a step of the new one is 10 % slower.
# Usage: ci-gate.sh 'OLD COMMAND' 'NEW COMMAND' [SUMMARY]
# The summary is added to SUMMARY, else to GitHub's job page, else to summary.md.
set -eu
usage="usage: ci-gate.sh 'OLD COMMAND' 'NEW COMMAND' [SUMMARY]"
old=${1:?$usage}
new=${2:?$usage}
summary=${3:-${GITHUB_STEP_SUMMARY:-summary.md}}
runs=$(mktemp -d)
trap 'rm -rf "$runs"' EXIT
mkdir "$runs/old" "$runs/new"

# The sides take turns, so that a slow spell of the machine falls on both.
for run in 1 2 3 4 5; do
    trace-record --name 'whole run' -o "$runs/old/$run.trace" -- sh -c "$old"
    trace-record --name 'whole run' -o "$runs/new/$run.trace" -- sh -c "$new"
done

status=0
table=$(trace-diff --runs --fail-over 10% --markdown -n 20 "$runs/old" "$runs/new") || status=$?
case $status in
0) verdict='no step is slower' ;;
1) verdict='a step is over 10 % slower' ;;
*) verdict='the runs could not be compared' ;;
esac
printf '### Performance: %s\n\n%s\n' "$verdict" "$table" >>"$summary"
exit "$status"
