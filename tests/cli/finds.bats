#!/usr/bin/env bats
# Odd inputs that once broke a promise which the fuzzer checks.
load common

assemble() {
    "$TRACEPIPE_BUILD/tests/generate-protobuf"
}

@test "the largest CPU number survives the stream" {
    printf 'app 1 [2147483647] 1.0: 1 cycles:\n\t10 f (a)\n\n' | trace-sort |
        trace-fmt --fields cpu,name | grep f$ | expect_lines '2147483647 f'
}

@test "a negative duration in our own Perfetto fields spoils no other event" {
    echo '[{"ph":"i","ts":1,"name":"a"}]' | trace-fmt --perfetto >in
    assemble >>in <<<'1{ 60{ 1:9 } 29808{ 19:"1" 20:"1" } }  1{ 8:5 29808{ 1:3 4:-5 7:9 } }'
    run -3 trace-sort in -o sorted
    run -3 --separate-stderr trace-fmt --fields name sorted
    [ "$output" = a ]
}
