#!/usr/bin/env bash
# Usage: sweep-tools.sh STEP STREAM COMMAND...
#
# Gives each command the stream, cut and flipped at every STEP-th byte. All must exit 3 with a
# message. Prints the number of runs.
set -fu
step=$1 stream=$2 runs=0
read -ra bytes < <(od -An -v -tu1 -w99999 "$stream")

expect_damage() {
    for command in "${@:2}"; do
        # shellcheck disable=SC2086
        timeout 60 $command damaged >/dev/null 2>errors
        if (($? != 3)) || [[ ! -s errors ]]; then
            echo "$command does not tell $1" >&2
            exit 1
        fi
        runs=$((runs + 1))
    done
}

for ((at = 0; at < ${#bytes[@]}; at += step)); do
    head -c "$at" "$stream" >damaged
    ((at == 0)) || expect_damage "a cut at byte $at" "${@:3}"
    printf %b "\\0$(printf %o $((bytes[at] ^ 1 << at % 8)))" >>damaged
    tail -c +$((at + 2)) "$stream" >>damaged
    expect_damage "a flip at byte $at" "${@:3}"
done
echo "$runs"
