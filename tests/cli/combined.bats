#!/usr/bin/env bats
# Answers that must survive a filter and a change of format.
load common
load causes

request() { events 'X 1 1000 100 request' 'X 2 1025 55 loop' 'X 2 1045 10 leaf'; }
busy() { trace-stat --busy --by tid --tsv "$@" | tail -n +2 | cut -f 1-3; }

@test "the bounds of a filtered trace survive JSON and Perfetto's format" {
    for format in --json --perfetto; do
        request | trace-filter --name leaf | trace-fmt $format -o leaf
        busy leaf | expect_lines '2 10000 90000'
        busy --offset leaf=1s leaf | expect_lines '2 10000 90000'
        trace-fmt --json leaf | busy | expect_lines '2 10000 90000'
        trace-filter --since 50us leaf | trace-fmt --fields name | expect_lines leaf
    done
}

@test "so does a window, also with relative times" {
    for format in --json --perfetto '--json --relative'; do
        # shellcheck disable=SC2086
        request | trace-filter --since 20us --until 60us | trace-fmt $format | busy |
            expect_lines '1 40000 0' '2 35000 5000'
    done
}

@test "so does a window that holds only summaries" {
    gpu_trace | trace-filter --cat gpu_user_annotation --since 20us --until 60us | trace-fmt --json |
        busy | expect_lines '7 40000 0'
}

@test "a trace whose events show its bounds does not state them" {
    request | trace-filter -v --name leaf | trace-fmt --json | jq -c keys | expect_lines '["traceEvents"]'
}

@test "--descendants refuses a call tree, where it would keep none" {
    request | trace-callgraph -o tree
    run -2 trace-filter --name loop --descendants tree -o kept
    expect_in "$output" 'use --subtree'
}

@test "trace-critical says so when samples leave it nothing to walk" {
    run -0 trace-critical -o path <<<'main;work 3'
    expect_in "$output" 'no slices, and so no critical path'
}

@test "the window of one input does not cut another" {
    request | trace-filter --since 20us --until 30us -o cut
    events 'X 3 1000 100 other' 'X 3 1090 5 late' | trace-slice -o whole
    busy cut whole | grep '^3' | expect_lines '3 100000 0'
    busy whole cut | grep '^3' | expect_lines '3 100000 0'
    cat cut whole | busy | grep '^3' | expect_lines '3 100000 0'
}

@test "descendants that lie outside the window are not cut to it" {
    events 'X 1 0 100 request' 'X 1 70 10 late' | trace-filter --until 20us --descendants |
        busy | expect_lines '1 100000 0'
}
