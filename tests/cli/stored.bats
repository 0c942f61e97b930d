#!/usr/bin/env bats
# Streams that were written once and must stay readable, so never make these files anew.
# The stored statistics and database are in stat.bats and sql.bats.
load common

@test "a stream of version 1 opens whole, with every type, every field and its counts" {
    local fields
    fields=$(head -n 1 "$DATA/every-type-v1.tsv" | tr '\t' ,)
    trace-fmt --raw --header --fields "$fields" "$DATA/every-type-v1.trace" 2>told | diff - "$DATA/every-type-v1.tsv"
    expect_lines 'trace-fmt: 2 slices have no end and are flagged unfinished' <told
}

@test "a stream of a newer version is refused, also behind an older one" {
    run -2 trace-stat "$DATA/header-v3.trace"
    expect_in "$output" 'version 3, newer than this tracepipe reads'
    run -2 trace-sort <(cat "$DATA/every-type-v1.trace" "$DATA/header-v3.trace") -o sorted.trace
    expect_in "$output" 'version 3, newer than this tracepipe reads'
    [ ! -e sorted.trace ]
}
