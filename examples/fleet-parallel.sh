#!/bin/sh
# Reduces many traces on many machines, with GNU parallel over ssh: the hosts make statistics or a
# call tree of each trace, and this machine merges them. The result is that of one run over all.
#
#     find /shared/traces -type f > list
#     fleet-parallel.sh hosts list trace-stat --by name,pid > fleet.json
#     fleet-parallel.sh hosts list trace-callgraph | trace-fmt --html -o fleet.html
#     fleet-parallel.sh hosts list trace-link trace-stat --by rank,step,gpu > ranks.json
#     fleet-parallel.sh hosts list trace-critical trace-stat --by process,name > owners.json
#
# trace-link or trace-critical may come before the tool, and then sees one trace at a time, such as
# one rank. Spans are the exception, because a request may lie in several files. If a trace holds
# spans, the hosts only parse and sort, and this machine joins their streams and runs the tools.
#
# HOSTS has an ssh login a line, and LIST a path a line. Every host needs the tools on its PATH and
# must see the traces under those paths. A trace that fails is tried on other hosts. The status is
# 2, with no output, if one could still not be read, and 3 if one was damaged; each is named.
# shellcheck disable=SC2016 # the hosts' shells expand what is in single quotes
set -eu

usage() {
    echo 'usage: fleet-parallel.sh HOSTS LIST [trace-link|trace-critical]' \
        'trace-stat|trace-callgraph [OPTION...]' >&2
    exit 2
}

[ $# -ge 3 ] || usage
hosts=$1 list=$2 linker=
shift 2
case $1 in trace-link | trace-critical) linker=$1 && shift ;; esac
[ $# -ge 1 ] || usage
tool=$1
shift
case $tool in
trace-stat) set -- --json "$@" && merge='trace-stat --json' ;;
trace-callgraph) merge=trace-callgraph ;;
*) usage ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
grep . "$list" >"$work/list" || { echo "fleet-parallel.sh: $list names no trace" >&2 && exit 2; }

# Runs a command for each trace, whose path is {}. parallel keeps only the output of a job's last
# try. The log has each job's fate.
on_hosts() {
    parallel --sshloginfile "$(realpath "$hosts")" --retries 3 --joblog "$work/log" --keep-order \
        --quote "$@" :::: "$work/list" || true
}

on_hosts sh -c 'trace-fmt --raw --fields args.span_id -- "$1" 2>/dev/null | head -n 100 | sort -u' \
    - {} >"$work/span-ids"
has_spans=false
if grep -qvx -e - "$work/span-ids"; then has_spans=true; fi

if $has_spans; then
    on_hosts trace-sort --threads 1 -- {}
elif [ -n "$linker" ]; then
    on_hosts bash -o pipefail -c '"$1" --threads 1 -- "$2" | "${@:3}"' \
        - "$linker" {} "$tool" --threads 1 "$@"
else
    on_hosts "$tool" --threads 1 "$@" -- {}
fi >"$work/parts"

# A trace counts as read only if the log says so.
status=0
awk -F '\t' '
    FILENAME == ARGV[1] { if (FNR > 1 && $8 == 0) exit_of[$1] = $7; next }
    (FNR in exit_of) && exit_of[FNR] == 0 { next }
    exit_of[FNR] == 3 { print "fleet-parallel.sh: damaged: " $0; damaged++; next }
    { print "fleet-parallel.sh: not read: " $0; unread++ }
    END { exit unread ? 2 : damaged ? 3 : 0 }' "$work/log" "$work/list" >&2 || status=$?
[ "$status" -ne 2 ] || exit 2

if ! $has_spans; then
    $merge --quiet "$work/parts"
elif [ -n "$linker" ]; then
    $linker -o "$work/linked" "$work/parts" || [ $? -eq 3 ]
    "$tool" "$@" "$work/linked"
else
    "$tool" "$@" "$work/parts"
fi
exit "$status"
