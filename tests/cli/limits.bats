#!/usr/bin/env bats
# Input past a limit of tracepipe(7) is refused at once, however much more of it there is.
# bats file_tags=native
load common

endless() {
    tr '\0' "$1" </dev/zero
}

# repeat TEXT COUNT
repeat() {
    head -n "$2" < <(yes "$1") | tr -d '\n'
}

# ends STATUS WORDS COMMAND...: so it does, with a cap on memory and on CPU time.
ends() {
    local status=0 memory=1000000

    # A sanitizer reserves terabytes.
    [ -z "$SANITIZE" ] || memory=unlimited
    (ulimit -v "$memory" -t 20 && exec "${@:3}" -j2) >/dev/null 2>told || status=$?
    expect_in "$(<told)" "$2"
    [ "$status" = "$1" ]
}

@test "an endless string or line is refused by every reader of text" {
    for start in '[{"ph":"X","name":"' '{"traceEvents":[],"x":"' \
        '{"traceEvents":[],"systemTraceEvents":"' '{"version":1,"by":["name"],"rows":[{"name":"' \
        '# ninja log v5\n' '# tracer: nop\n' 'app 1 1.0: 1 cycles:\n\t10 f (a)\n\n'; do
        ends 2 'limit of 64 MiB' trace-stat < <(printf %b "$start" && endless a)
    done
    ends 2 'limit of 64 MiB' trace-stat --input-format folded < <(endless a)
}

@test "five million open brackets are refused" {
    for start in '[{"ph":"X","args":' '{"traceEvents":[],"x":' '{"version":1,"by":["name"],"rows":['; do
        ends 2 'deeper than the limit of 1000' trace-stat < <(echo "$start" && repeat '[' 5000000)
    done
    ends 2 'deeper than the limit of 1000' trace-fmt < <(repeat '{"a":' 5000000)
    ends 2 'unrecognised format' trace-fmt < <(repeat '{' 5000000)
    ends 2 'deeper than the limit of 1000' trace-fmt < <(
        { echo '1{ 8:1 11{ 9:3 4{ 10:"a"' && repeat '11{ 10:"a" ' 1001 && repeat '}' 1004; } |
            "$TRACEPIPE_BUILD/tests/generate-protobuf"
    )
}

@test "a stack past the limit is refused by every reader of stacks" {
    local limit='deeper than the limit of 65536'

    ends 2 "$limit" trace-fmt < <(repeat 'a;' 70000 && echo 'b 1')
    ends 2 "$limit" trace-fmt < <(echo 'app 1 1.0: 1 cycles:' && yes $'\t10 f (a)' | head -70000)
    ends 2 "$limit" trace-fmt < <(echo '[{"ph":"P","ts":1,"stack":[' && repeat '"a",' 70000 &&
        echo '"b"]}]')
    ends 2 "$limit" trace-fmt < <(yes '{"ph":"B","ts":1,"name":"a"}' | head -70000)
}

@test "a length that lies reserves nothing" {
    ends 2 'limit of 64 MiB' trace-fmt --input-format perfetto < <(
        printf '\n\xff\xff\xff\xff\x0f' && cat /dev/zero
    )
    # perf.data: a hardware trace of 2^63 bytes follows.
    ends 3 'ends within a record' trace-fmt < <(
        printf 'PERFILE2\x10\0\0\0\0\0\0\0G\0\0\0\0\0\x10\0\xff\xff\xff\xff\xff\xff\xff\x7f'
    )
    ends 2 'zstd -dc --long=31' trace-fmt < <(echo 'a 1' | zstd --long=31)
}

@test "a compressed packet may not expand without bound" {
    head -c 70M /dev/zero | zstd -q >zeros
    truncate -s 16384 zeros
    # Field 133 of a packet, with 16384 bytes.
    ends 2 'expands past the limit' trace-fmt --input-format perfetto < <(
        printf '\n\x85\x80\x01\xaa\x08\x80\x80\x01' && cat zeros
    )
}

@test "no stream is written that could not be read" {
    # Each of these bytes takes two in UTF-8.
    for byte in '\351' '\352'; do
        printf '{"ph":"B","ts":1,"name":"'
        head -c 49M < <(endless "$byte")
        echo '"}'
    done >in
    run -2 trace-slice in -o out
    expect_in "$output" 'limit of 192 MiB'
}

@test "a sort that merges in several passes stays near --memory" {
    [ -z "$SANITIZE" ] || skip 'a sanitizer takes memory of its own'
    "$TRACEPIPE_BUILD/tests/generate-json" shuffled 2000000 >shuffled.json
    /usr/bin/time -f %M -o kilobytes trace-sort -j2 --memory 64M shuffled.json >/dev/null
    [ "$(<kilobytes)" -lt 110000 ]
}
