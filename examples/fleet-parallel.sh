#!/bin/sh
# Reduces many traces on many machines, with GNU parallel over ssh: the hosts make statistics or a
# call tree of each trace, and this machine merges them. The result is that of one run over all.
#
#     find /shared/traces -type f > list
#     fleet-parallel.sh hosts list trace-stat --by name,pid > fleet.json
#     fleet-parallel.sh hosts list trace-callgraph | trace-fmt --html -o fleet.html
#
# HOSTS has an ssh login a line, and LIST a path a line. Every host needs the tools on its PATH and
# must see the traces under those paths. A trace that fails is tried on other hosts. The status is
# 2, with no output, if one could still not be read, and 3 if one was damaged; each is named.
set -eu

usage() {
    echo 'usage: fleet-parallel.sh HOSTS LIST trace-stat|trace-callgraph [OPTION...]' >&2
    exit 2
}

[ $# -ge 3 ] || usage
hosts=$1 list=$2 tool=$3
shift 3
case $tool in
trace-stat) set -- --json "$@" && merge='trace-stat --json' ;;
trace-callgraph) merge=trace-callgraph ;;
*) usage ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
grep . "$list" >"$work/list" || { echo "fleet-parallel.sh: $list names no trace" >&2 && exit 2; }

# parallel keeps only the output of a job's last try. The log has each job's fate.
parallel --sshloginfile "$(realpath "$hosts")" --retries 3 --joblog "$work/log" --keep-order --quote \
    "$tool" --threads 1 "$@" -- {} :::: "$work/list" >"$work/parts" || true

# A trace counts as read only if the log says so.
status=0
awk -F '\t' '
    FILENAME == ARGV[1] { if (FNR > 1 && $8 == 0) exit_of[$1] = $7; next }
    (FNR in exit_of) && exit_of[FNR] == 0 { next }
    exit_of[FNR] == 3 { print "fleet-parallel.sh: damaged: " $0; damaged++; next }
    { print "fleet-parallel.sh: not read: " $0; unread++ }
    END { exit unread ? 2 : damaged ? 3 : 0 }' "$work/log" "$work/list" >&2 || status=$?
[ "$status" -ne 2 ] || exit 2

$merge --quiet "$work/parts"
exit "$status"
