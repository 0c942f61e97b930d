#!/usr/bin/env bats
# Which JSON tables are saved statistics, and which only look like them.
# shellcheck disable=SC2154 # bats sets stderr.
load common

@test "a table with rows is not taken for statistics, named or in a directory" {
    mkdir runs
    echo '[{"ph":"X","name":"a","ts":1,"dur":2}]' >trace.json
    trace-stat --json -o runs/saved.json trace.json
    for table in '{"rows":[{"a":1}]}' '{"version":1,"rows":[]}' '{"version":7,"rows":[[1,2]]}' \
        "$(trace-stat --busy --json trace.json)"; do
        echo "$table" >runs/table.json
        run -2 --separate-stderr trace-stat runs/table.json
        expect_in "$stderr" 'unrecognised format'
        trace-stat --tsv runs | cut -f1,2 | expect_lines 'name count' 'a 1'
    done
}

@test "statistics are recognised with their members sorted" {
    echo '[{"ph":"X","name":"a","ts":1,"dur":2}]' | trace-stat --json | jq -S . |
        trace-stat --tsv | cut -f1,2 | expect_lines 'name count' 'a 1'
}
