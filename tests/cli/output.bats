#!/usr/bin/env bats
# Where output and temporary files go, and what is left when that fails or a signal comes.
load common
load record
load ../faults/inject

setup_file() {
    export MANY=$BATS_FILE_TMPDIR/many.json
    "$TRACEPIPE_BUILD/tests/generate-json" shuffled 10000 >"$MANY"
}

JOBS=$DATA/jobs.json

# Each way to write a file, with FILE for its name.
WRITERS=('trace-slice -o FILE' 'trace-fmt --json -o FILE' 'trace-stat -o FILE' 'trace-sql --db FILE ;')

# write WRITER FILE [INPUT]
write() {
    ${1/FILE/$2} "${3:-$JOBS}"
}

expect_files() {
    diff <(printf '%s\n' "$@") <(find . -type f -printf '%P\n' | sort)
}

@test "-o writes a device, a FIFO and /dev/stdout in place" {
    trace-fmt "$JOBS" >want
    trace-fmt "$JOBS" -o /dev/null
    [ -c /dev/null ]
    trace-fmt "$JOBS" -o /dev/stdout | cmp - want
    { echo first && trace-fmt "$JOBS" -o /dev/stdout && echo last; } >got
    cat <(echo first) want <(echo last) | cmp - got
    trace-fmt "$JOBS" -o >(cat >got)
    await cmp -s want got
    mkfifo fifo
    trace-fmt "$JOBS" -o fifo &
    cmp fifo want
    wait "$!"
    [ -p fifo ]
}

@test "a symbolic link is followed, and an existing file keeps its permissions" {
    mkdir deep
    ln -s deep/link link
    ln -s ../target deep/link
    umask 027
    for writer in "${WRITERS[@]}"; do
        rm -f target want
        write "$writer" want
        write "$writer" link
        [ "$(stat -c %a target)" = 640 ]
        : >target
        chmod 604 target
        write "$writer" link
        [[ -L link && -L deep/link && $(stat -c %a target) == 604 ]]
        cmp target want
    done
    ln -sf target part.001.json
    trace-fmt --split 1M "$JOBS" -o part.json
    [[ -L part.001.json && $(stat -c %a target) == 604 ]]
    json_verify -q <target
}

@test "a path that cannot be written is refused before any input is read" {
    mkdir folder
    ln -s loop loop
    mkfifo silent
    exec {held}<>silent
    for writer in "${WRITERS[@]}"; do
        for path in missing/file folder loop; do
            run -2 write "timeout 20 $writer" $path silent
            expect_in "$output" "$path: "
        done
    done
    run -2 timeout 20 trace-fmt --split 1M -o missing/part.json silent
    expect_in "$output" 'No such file'
    run -2 trace-fmt --split 1M -o /dev/null "$JOBS"
    expect_in "$output" 'not a regular file'
    exec {held}>&-
}

@test "a full disk is told, and leaves the old file" {
    run -2 trace-fmt "$JOBS" -o /dev/full
    expect_in "$output" '/dev/full: cannot write: No space left on device'
    for writer in "${WRITERS[@]}"; do
        rm -f old.*
        write "$writer" old.file
        cp old.file old.copy
        ulimit -S -f 1
        run -2 write "${writer/trace-stat/trace-stat -n 100}" old.file "$MANY"
        ulimit -S -f unlimited
        expect_in "$output" 'File too large'
        cmp old.file old.copy
        expect_files old.copy old.file
    done
}

# bats test_tags=native
@test "a TMPDIR that is full or cannot be written is named" {
    "$TRACEPIPE_BUILD/tests/generate-perf-data" <<<'sample 10 7 7 0x5010' | gzip >data.gz
    for command in "trace-sort --memory 16K $MANY" 'trace-fmt data.gz' "trace-sql --db a.db ; $JOBS" \
        "trace-fmt --split 1M -o part.json $JOBS"; do
        # shellcheck disable=SC2086
        TMPDIR=$PWD/data.gz run -2 $command
        expect_in "$output" "$PWD/data.gz: "
        # shellcheck disable=SC2086
        TMPDIR=$PWD FAULT=write FAULT_AT=1 run -2 injected $command
        [[ $output == *"$PWD"* && $output =~ No\ space|is\ full ]]
        expect_files data.gz
    done
    TMPDIR=missing trace-fmt "$JOBS" -o small
}

@test "a closed standard output is a failed write, and closed errors reach no file" {
    run -2 sh -c "trace-sort --memory 16K <'$MANY' >&-"
    expect_in "$output" 'standard output: cannot write'
    echo '[{"ph":"i","ts":1},{"ph":"i","ts":}]' >bad.json
    run -3 sh -c 'trace-fmt --fields ts -o out <bad.json 2>&-'
    expect_lines 1000 <out
}

@test "a signal in mid-run leaves the old file, and nothing else" {
    mkfifo feed
    echo old >out
    for case in INT: TERM: KILL: HUP:named INT:named TERM:named; do
        # Background jobs start with SIGINT ignored, and under nohup with SIGHUP too.
        TMPDIR=$PWD FAULT_QUIRKS=${case#*:} env --default-signal "${INJECTING[@]}" \
            trace-sort --memory 16K feed -o out &
        local pid=$! status=0
        exec {feed}>feed
        cat "$MANY" "$MANY" >&"$feed"
        kill -s "${case%:*}" $pid
        wait $pid || status=$?
        exec {feed}>&-
        [ "$(kill -l $status)" = "${case%:*}" ]
        expect_lines old <out
        expect_files out
    done
}
