#!/usr/bin/env bash
# Usage: sweep-faults.sh KIND TOOL [ARGUMENT...]
#
# Runs a tool with the Nth call of that kind failing (see inject.c), for N = 1, 2, ... until no
# fault fires, and prints how many did. The tool writes to standard output or under out/. Each run
# must give the sound run's result, or fail cleanly. With SAMPLED=1, N grows by half each time.
set -u
shopt -s nullglob dotglob
kind=$1 command=("${@:2}")
export TMPDIR=$PWD/tmp FAULT_FIRED=$PWD/fired
export ASAN_OPTIONS=verify_asan_link_order=0

fail() {
    echo "FAULT=$kind FAULT_AT=$at ${command[*]}: status $status: $1" >&2
    cat errors >&2
    exit 1
}

attempt() {
    rm -f fired out/* tmp/*
    FAULT=$kind FAULT_AT=$at LD_PRELOAD=$TRACEPIPE_BUILD/tests/inject.so "${command[@]}" \
        <"${INPUT:-/dev/null}" >printed 2>errors
    status=$?
    written=(out/*) litter=(tmp/* out/.*)
}

check_files_are_whole() {
    for file in "${written[@]}"; do
        cmp -s "$file" "sound/$file" || fail "$file is not whole"
    done
}

check_success() {
    check_files_are_whole
    ((${#written[@]} == sound_count)) || fail 'a file is missing'
    # A program that cannot be read costs only its names, and that is told.
    cmp -s printed sound/printed || [[ $kind == file && $(<errors) == *'have no names'* ]] ||
        fail 'the output differs'
}

check_failure() {
    local lines cause
    case $kind in
    alloc) cause='out of memory|Cannot allocate memory' ;;
    write) cause='No space left on device|disk is full' ;;
    read | file) cause='Input/output error|disk I/O error|cannot be read' ;;
    *) fail 'the tool should have gone on' ;;
    esac
    mapfile -t lines <errors
    [[ ${#lines[@]} -gt 0 && ${lines[-1]} =~ ^${command[0]}:\ .*($cause) ]] || fail 'the cause is not told'
    if [[ -s printed ]] && cmp -s printed sound/printed; then
        fail 'the output looks complete'
    fi
    check_files_are_whole
    [[ ${#written[@]} -eq 0 || ${written[*]} == *.db ]] && return # it outlives a failed query
    # The parts of a split take a rename each, and are in place before the tool tidies up.
    [[ $sound_count -gt 1 && ($kind == file || ${#written[@]} -eq $sound_count) ]] ||
        fail 'a file appeared'
}

rm -rf sound
mkdir -p out tmp sound
at=0
FAULT_QUIRKS='' kind='' attempt
sound_status=$status sound_count=${#written[@]} fired=0
((status != 2)) || fail 'the sound run fails'
cp -r out printed sound/

for ((at = 1; ; at += 1 + ${SAMPLED:-0} * at / 2, fired++)); do
    attempt 2>/dev/null
    ((${#litter[@]} == 0)) || fail "${litter[*]} stayed behind"
    case $status in
    "$sound_status") check_success ;;
    2) check_failure ;;
    143) check_files_are_whole ;;
    *) fail 'unexpected status' ;;
    esac
    [[ -e fired ]] || break
done
echo "$fired"
