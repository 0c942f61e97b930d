#!/usr/bin/env bats
# pprof profiles as input. Fixtures are spelled out field by field; see generate-protobuf.c.
load common

# profile [FIELDS]: the usual fixture, with more fields after it. Its next string is number 13.
profile() {
    cat "$DATA/go-like.pprof.txt" - <<<"${1:-}" | assemble
}

@test "inlined calls are frames, and an address without a name is its library" {
    profile | gzip | trace-fmt --folded 2>/dev/null |
        expect_lines 'main 20000000' 'main;[libc.so.6] 10000000' 'main;hash;mix 30000000'
}

@test "a sample has its leaf's file and line, and its labels" {
    profile | trace-filter --cat cpu | trace-fmt --fields name,file,line,args | expect_lines \
        'mix app.go 4 {"phase":"warm"}' '[libc.so.6] - - {"bytes":[64,128]}' 'main app.go 20 -'
}

@test "each sample type is an event, and the default is the profile's own" {
    profile | trace-stat --tsv 2>/dev/null | grep ^main | expect_lines 'main 6 60000000 20000000'
    profile | trace-stat --tsv --event samples 2>/dev/null | grep ^main | expect_lines 'main 6 6 2'
    profile 14:1 | trace-sort | trace-stat --tsv 2>/dev/null | grep ^main | expect_lines 'main 6 6 2'
}

# typed TYPE UNIT VALUE: a profile of one sample in the function f.
typed() {
    assemble <<<"1{ 1:1 2:2 } 2{ 1:1 2:$3 } 4{ 1:1 4{ 1:1 } } 5{ 1:1 2:3 } 6:\"\" 6:\"$1\" 6:\"$2\" 6:\"f\""
}

@test "the unit reaches tables, saved statistics, trees and flame graphs" {
    local type unit value event shown
    while read -r type unit value event shown; do
        typed "$type" "$unit" "$value" >profile
        trace-fmt --fields cat profile | expect_lines "$event"
        trace-stat --json profile | trace-stat | matches -F " $shown "
        trace-callgraph profile | trace-fmt --tree | matches -F " $shown "
        trace-fmt --svg profile | matches -F "$shown"
    done <<'END'
inuse_space bytes 3145728 inuse_space 3.00MiB
read kilobytes 2 read/bytes 2.00KiB
pause microseconds 1500 pause/nanoseconds 1.50ms
cpu count 1500 cpu/count 1500
goroutine count 1500 goroutine 1500
END
}

# heap COUNT: a profile of so many objects of 1 KiB.
heap() {
    assemble <<<"1{ 1:1 2:2 } 1{ 1:3 2:4 } 2{ 1:1 2[ $1 $(($1 * 1024)) ] } 4{ 1:1 }
        6:\"\" 6:\"inuse_objects\" 6:\"count\" 6:\"inuse_space\" 6:\"bytes\""
}

@test "budgets and trace-diff take sizes for bytes, and no times" {
    heap 3072 >old
    heap 5120 >new
    trace-stat --fail-if 'self>4M' old
    run -1 trace-stat --fail-if 'self>4M' new
    expect_in "$output" 'self is 5.00MiB'
    run -2 trace-stat --fail-if 'self>4ms' new
    expect_in "$output" 'a size and not a time'
    run -1 trace-diff --fail-over 10% --min-delta 1M old new
    expect_in "$output" '+2.00MiB'
    trace-diff --fail-over 10% --min-delta 3M old new
    typed inuse_space nanoseconds 5 >other
    run -2 trace-diff old other
}

@test "a default type that is all zeros does not give way to another" {
    assemble <<<'1{ 1:1 2:2 } 1{ 1:3 2:2 } 2{ 1:1 2[ 64 0 ] } 4{ 1:1 } 6:"" 6:"alloc_space" 6:"bytes" 6:"inuse_space"' >heap
    [ -z "$(trace-fmt --folded heap)" ]
    trace-callgraph --event alloc heap | trace-fmt --folded | expect_lines '[unknown] 64'
}

@test "drop_frames removes a function and its callees, but not at the root" {
    profile '7:13 6:"h.*"' | trace-fmt --folded | expect_lines 'main 50000000' 'main;[libc.so.6] 10000000'
    profile '7:13 8:14 6:"h.*|mix" 6:"hash"' | trace-fmt --folded | matches -x 'main;hash 30000000'
    profile '7:13 6:"main"' | trace-fmt --folded | matches -x 'main;hash;mix 30000000'
    profile '7:13 6:"(h*)*"' >nested
    run -0 trace-fmt --folded nested
    expect_in "$output" 'all frames are kept'
}

@test "a profile of differences is refused" {
    typed cpu nanoseconds -5 >difference
    run -2 trace-stat difference
    expect_in "$output" 'cpu has negative values'
}

@test "a sample that does not fit the profile is damage, and the others are kept" {
    local sample
    for sample in '2{ 1:5 2[ 1 1 ] }' '2{ 1:1 2:1 }'; do
        profile "$sample" >damaged
        run -3 trace-fmt --folded damaged
        expect_in "$output" "damaged:$(profile | wc -c): skipped a sample: it "
        expect_in "$output" 'main;hash;mix 30000000'
    done
}

@test "what --pprof writes reads back to the same tree" {
    echo '[{"ph":"X","name":"a","ts":0,"dur":9},{"ph":"X","name":"b","ts":1,"dur":2},{"ph":"X","name":"b","ts":4,"dur":0}]' >slices
    printf 'a;b 3\na 2\n' >folded
    printf 'app 7 1.5: 250 %s: \n\t10 work (/bin/app)\n\n' cycles:P >cycles
    sed s/cycles:P/cpu-clock:u/ cycles >clock
    typed alloc_space bytes 4096 >heap
    profile >go
    for input in slices folded cycles clock heap go; do
        trace-fmt --pprof $input -o written
        for format in tree folded 'folded --weight count'; do
            # shellcheck disable=SC2086
            trace-fmt --$format written | expect_same trace-fmt --$format $input
        done
    done
}

@test "samples that outgrow memory wait in a temporary file" {
    { cat "$DATA/go-like.pprof.txt" && yes '2{ 1[ 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 1 2 ] 2[ 1 1 ] }' | head -n 110000 || :; } | assemble >large
    trace-stat --tsv large | grep ^mix | cut -f 2,4 | expect_lines '110003 30110000'
    TMPDIR=/no/such/directory run -2 trace-stat large
}
