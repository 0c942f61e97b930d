#!/usr/bin/env bats
load common

# Prints the given fields of what trace-filter keeps of jobs.json, without the meta events.
kept() {
    trace-filter "${@:2}" "$DATA/jobs.json" | trace-fmt --fields "type,$1" |
        awk '$1 != "meta"' | cut -f2- | LC_ALL=C sort
}

@test "names, categories, types and arguments" {
    kept name --name 'l*' | expect_lines lex load
    kept name --name gc --name '?ex' | expect_lines gc lex
    kept name --cat io | expect_lines load save serve
    kept name --cat io --name 's*' | expect_lines save serve
    kept name --type instant,counter | expect_lines queue ready
    kept name --arg 'file=*.h' | expect_lines parse
    kept name --arg 'opts.list[1].n=2.5' --arg file=b.c | expect_lines lex parse
    kept name --arg opts.on=true | expect_lines parse
}

@test "processes and threads" {
    kept name --pid 7 | expect_lines request
    kept name --tid 2,7 --type slice | expect_lines load request save
    kept name,thread --thread 'work*' --type slice | expect_lines 'load worker 1' 'save worker 1'
    trace-filter --pid 7 "$DATA/jobs.json" | trace-fmt --json >out.json
    grep -q client out.json
    run ! grep -q worker out.json
}

@test "what remains keeps its depth, stack and self time" {
    kept depth,stack,self --name parse | expect_lines '1 serve;parse 20000'
    kept name --min-dur 30us | expect_lines parse request serve
    kept name --min-dur 30us --min-dur 25us | expect_lines parse request save serve
    kept name --max-depth 0 --pid 1 | expect_lines load save serve
    kept name --subtree parse | expect_lines lex parse ready
}

@test "a window holds exactly what touches it" {
    kept name --since 60us --until 65us | expect_lines gc load queue serve
    kept name --since @161us --until @164us | expect_lines gc serve
    kept name --since -10us | expect_lines queue save serve
    kept name --until 5us | expect_lines request serve
    kept name --since 90us --since 80us | expect_lines gc queue save serve
}

@test "--clip cuts slices and their self time" {
    kept name,ts,dur,self --since @115us --until @170us --clip --tid 1 --type slice | expect_lines \
        'gc 160000 10000 10000' 'lex 115000 5000 5000' 'parse 115000 25000 20000' \
        'serve 115000 55000 20000'
}

@test "--during keeps all tracks, but no mere neighbour" {
    kept name --during gc | expect_lines gc queue save serve
    kept name --during gc --during lex --tid 2,7 | expect_lines request save
    kept name,thread -v --during gc --type slice --tid 2 | grep load | expect_lines 'load worker 1'
}

@test "--during finds its periods on disk, and in streams that follow each other" {
    awk 'BEGIN { for (i = 0; i < 20000; i++)
        printf "{\"ph\":\"X\",\"name\":\"gc\",\"pid\":1,\"ts\":%d,\"dur\":4}\n", 10 * i }' >gc.json
    awk 'BEGIN { for (i = 0; i < 40000; i++)
        printf "{\"ph\":\"i\",\"name\":\"tick\",\"pid\":2,\"ts\":%d}\n", 5 * i + 1 }' >ticks.json
    { trace-filter ticks.json && trace-filter gc.json; } | trace-filter --during gc --name tick |
        trace-fmt --fields ts | awk '{ n[$1 % 10000]++ } END { for (k in n) print k, n[k] }' |
        expect_lines '1000 20000'
}

@test "-v keeps exactly the rest" {
    for test in '--name l*' '--during gc' '--subtree parse' '--since 60us' '--min-dur 20us'; do
        read -ra words <<<"$test"
        { kept name,ts "${words[@]}" && kept name,ts -v "${words[@]}"; } |
            LC_ALL=C sort | expect_same kept name,ts
    done
}

@test "with no test it equals trace-slice" {
    trace-filter "$DATA/jobs.json" | expect_same trace-slice "$DATA/jobs.json"
}

@test "an empty selection is told" {
    run -0 trace-filter --name none -o out.trace "$DATA/jobs.json"
    expect_in "$output" 'matched nothing'
    run -0 trace-filter -q --name none -o out.trace "$DATA/jobs.json"
    [ -z "$output" ]
}

@test "a malformed test shows the right form" {
    run -2 trace-filter --since 5 "$DATA/jobs.json"
    expect_in "$output" 250ms
    run -2 trace-filter --arg file "$DATA/jobs.json"
    expect_in "$output" KEY=GLOB
    run -2 trace-filter --type slics "$DATA/jobs.json"
    expect_in "$output" 'slice, instant'
    run -2 trace-filter -v "$DATA/jobs.json"
    run -2 trace-filter -v --clip --since 1s "$DATA/jobs.json"
}

@test "the few survivors of many batches keep their order" {
    awk 'BEGIN { for (i = 0; i < 60000; i++)
        printf "{\"ph\":\"X\",\"name\":\"%s\",\"pid\":1,\"ts\":%d,\"dur\":1}\n",
            (i % 6 == 0 || (i > 52000 && i < 57000)) ? "kept" : "other", i }' >many.json
    trace-fmt many.json | grep kept >expected
    trace-filter --name kept many.json | trace-fmt | expect_same cat expected
}

@test "a moment counts from the start of joined streams, not of each" {
    echo '{"ph":"i","name":"early","pid":1,"ts":10}' | trace-filter -o early.trace
    echo '{"ph":"i","name":"later","pid":2,"ts":90}' | trace-filter -o later.trace
    cat early.trace later.trace | trace-filter --until 5us | trace-fmt --fields name | expect_lines early
    cat later.trace early.trace >joined.trace
    trace-filter --until 5us joined.trace | trace-fmt --fields name | expect_lines early
}

@test "a window of a stored stream is the window of the trace, and damage outside it is still told" {
    "$TRACEPIPE_BUILD/tests/generate-json" mixed 150000 | trace-slice -q -o stored
    for window in '--since 20ms --until 21ms' '--since -1ms' '--until @1ms' '--since 20ms --until 21ms --clip' \
        '--since 1ms -v'; do
        # shellcheck disable=SC2086
        trace-filter -q $window <stored | trace-fmt -q --fields ts,dur,self,slice_id,type >expected
        # shellcheck disable=SC2086
        trace-filter -q $window stored | trace-fmt -q --fields ts,dur,self,slice_id,type | expect_same cat expected
    done
    printf 'damage' | dd of=stored bs=1 seek=$(($(wc -c <stored) / 2)) conv=notrunc status=none
    run -3 trace-filter -q --until 1ms stored -o out
}
