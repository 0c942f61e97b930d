#!/usr/bin/env bats
# Extreme shapes of trace give right answers. tests/bench/growth.bench measures what they cost.
load common

generate() {
    "$TRACEPIPE_BUILD/tests/generate-json" "$@"
}

# events LETTER NAME TS...: Chrome events on one thread and async id, three words each.
events() {
    printf '{"ph":"%s","name":"%s","ts":%s,"pid":1,"cat":"c","id":1}\n' "$@"
}

# Begins so many slices that an end cannot search through them.
filler() {
    for ts in {10..49}; do events "$1" filler "$ts"; done
}

@test "an end finds the nearest begin of its name far down, or none" {
    { events B a 1 B a 2; filler B; events E stray 50 E a 60 B a 61 E a 62 E a 70 E a 80; } |
        trace-fmt --fields ts,dur,name 2>told | grep -v filler |
        expect_lines '2000 58000 a' '61000 1000 a' '1000 69000 a'
    expect_in "$(<told)" '2 unmatched ends'
    expect_in "$(<told)" '40 slices have no end'
}

@test "async ends take far namesakes from the inside out, and cut no other" {
    { events b a 1 b a 2; filler b; events e a 60 b a 61; filler b | sed 's/"ts":/&1/'
      events e a 200 e a 210 e a 220; } |
        trace-fmt --fields ts,dur,name 2>told | grep -v filler |
        expect_lines '2000 58000 a' '61000 139000 a' '1000 209000 a'
    expect_in "$(<told)" '1 unmatched end'
}

@test "slices that all overlap come out whole and in order" {
    generate overlapping 50000 | trace-slice | trace-fmt --fields ts,dur,depth,name |
        cmp - <(awk 'BEGIN { for (i = 0; i < 50000; i++) print i * 1000 "\t50000000\t0\tn" i % 7 }')
}

@test "the few slices that --min-dur keeps are those that a filter keeps" {
    generate sparse 50000 | trace-sort >sorted
    trace-slice --min-dur 10us sorted | trace-fmt >got
    trace-fmt sorted | awk '$2 >= 10000' | cmp - got
    [ "$(wc -l <got)" = 50 ]
}

@test "totals count only the outermost calls of a deep stack" {
    { for ts in {1..300}; do events B "floor$ts" "$ts"; done
      events B a 400 B a 401 E a 402 E a 403 B floor7 404 E floor7 405 B a 406 E a 408; } |
        trace-slice --totals | trace-fmt -q --fields name,args.count,dur |
        grep -P '^Total (a|floor7)\t' | expect_lines 'Total floor7 1 401000' 'Total a 2 5000'
}

@test "outermost is exact however many slices end at one time" {
    # Each x in the first root lies in no other x, though one starts at that very time.
    awk 'function put(ph, cat, ts) {
            printf "{\"ph\":\"%s\",\"name\":\"n\",\"cat\":\"%s\",\"ts\":%d}\n", ph, cat, ts
        }
        BEGIN {
            put("B", "root", 1)
            for (i = 0; i < 9000; i++) { put("B", "x", 5); put("E", "x", 5) }
            put("E", "root", 5); put("B", "x", 5); put("E", "x", 9)
        }' | trace-stat --by cat --tsv | cut -f1-3 |
        expect_lines 'cat count outermost' 'root 1 1' 'x 9001 9001'
}

@test "nesting is read up to the limit and refused past it" {
    generate deep 65536 | trace-fmt --fields depth | sed -n 1p | expect_lines 65535
    generate deep 65537 >deeper.json
    run -2 trace-fmt deeper.json
    expect_in "$output" 'deeper than the limit of 65536'
}

@test "slices on top of a deep stack sort alike in memory and spilled" {
    generate top-heavy 50000 | trace-slice >sliced
    trace-sort sliced | trace-fmt -q --raw --fields ts,depth,stack_id >want
    trace-fmt -q --raw --fields ts,depth,stack_id sliced | sort -n | cmp - want
    trace-sort --memory 64K sliced | trace-fmt -q --raw --fields ts,depth,stack_id | cmp - want
}
