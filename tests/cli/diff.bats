#!/usr/bin/env bats
load common
load slices

sides() {
    slices 'main 0 1000' 'a 0 400' 'b 400 100' 'gone 500 50' 'tiny 600 1' >old.json
    slices 'main 0 1000' 'a 0 200' 'b 400 130' 'fresh 540 20' 'tiny 600 5' >new.json
}

expect_changes() {
    expect_lines 'name old new delta change status' 'a 400000 200000 -200000 -50.00 shrank' \
        'gone 50000 - -50000 -100.00 gone' 'b 100000 130000 30000 30.00 grew' \
        'fresh - 20000 20000 - new' 'tiny 1000 5000 4000 400.00 grew' 'main 1000000 1000000 0 0.00 same'
}

@test "traces, saved statistics and call trees compare alike, largest change first" {
    sides
    trace-diff --tsv old.json new.json | expect_changes
    trace-stat --json old.json | trace-diff --tsv - new.json | expect_changes
    trace-diff --tsv <(trace-callgraph old.json) <(trace-callgraph new.json) | expect_changes
}

@test "--metric and --sort pick the figure and the order" {
    sides
    trace-diff --metric self --sort delta -n 1 old.json new.json | expect_lines \
        '  old    new   delta  change  status  name' '449us  645us  +196us  +43.7%  grew    main'
}

@test "the gate needs both a percentage and an amount, and names the keys" {
    sides
    run -1 trace-diff --fail-over 10% -n 1 -o table old.json new.json
    expect_lines 'trace-diff: b: total grew +30.0%, from 100us to 130us' \
        'trace-diff: fresh: total is new, at 20.0us' <<<"$output"
    trace-diff --fail-over 30% --min-delta 20us old.json new.json
    run -1 trace-diff --fail-over 100% --min-delta 0.3% old.json new.json
    expect_in "$output" 'tiny: total grew'
    run -2 trace-diff --fail-over 10 old.json new.json
    expect_in "$output" '10%'
    run -2 trace-diff --fail-over 10% --min-delta 5 old.json new.json
    expect_in "$output" 'needs a unit'
}

@test "--runs takes the median of each key, and without it a directory is one run" {
    mkdir old new new/2
    slices 'a 0 10' 'b 20 30' >old/1.json
    slices 'a 0 14' 'b 20 20' >old/2.json
    slices 'a 0 90' 'b 100 21' 'pause 200 50' >new/1.json
    slices 'a 0 10' >new/2/a.json
    slices 'b 0 40' >new/2/b.json
    slices 'a 0 11' 'b 20 22' >new/3.json
    trace-diff --runs --fail-over 10% --tsv --sort name old new | cut -f 1-3,7- | expect_lines \
        'name old new gate old_spread new_spread' 'a 12000 11000 ok 4000 1000' \
        'b 25000 22000 ok 10000 1000' 'pause - 0 ok - 0'
    trace-diff --tsv -n 1 old new | cut -f 1-3 | expect_lines 'name old new' 'a 24000 111000'
}

@test "--normalize compares shares of the whole" {
    printf 'main;a 30\nmain;b 10\n' >old.folded
    printf 'main;a 200\nmain;b 200\n' >new.folded
    trace-diff --normalize --tsv old.folded new.folded | expect_lines 'name old new delta change status' \
        'a 75.00 50.00 -25.00 -33.33 shrank' 'b 25.00 50.00 25.00 100.00 grew' 'main 100.00 100.00 0.00 0.00 same'
    trace-diff --normalize --fail-over 100% old.folded new.folded
    run -1 trace-diff --normalize --fail-over 99% old.folded new.folded
}

@test "the gate never passes by accident" {
    sides
    mkdir none runs
    : >empty.json
    echo '[]' >no-events.json
    echo '{"version": 1, "by": ["name"], "rows": []}' >no-rows.json
    echo '[{"ph":"i","name":"a","ts":1,"pid":1}]' >instant.json
    echo '[{"ph":"B","name":"a","ts":1,"pid":1}]' >begin.json
    echo 'a 1' >samples.folded
    trace-filter -q --name nothing -o filtered.trace old.json
    for side in missing none empty.json no-events.json no-rows.json instant.json begin.json samples.folded filtered.trace; do
        run -2 trace-diff --fail-over 10% old.json $side
        run -2 trace-diff --runs --fail-over 10% $side old.json
    done
    cp old.json empty.json runs
    run -2 trace-diff --runs --fail-over 10% old.json runs
    run -3 trace-diff --fail-over 10% old.json <(head -c -20 old.json)
    run -2 trace-diff --metric p99 --fail-over 10% old.json <(trace-callgraph old.json)
}

@test "a step that no longer finishes fails the gate" {
    slices 'a 0 10' 'b 10 10' >old.json
    slices 'a 0 10' | sed 's/^]/,{"ph":"B","name":"b","ts":10,"pid":1}]/' >new.json
    run -1 trace-diff --fail-over 10% old.json new.json
    expect_in "$output" 'b: calls that used to finish are unfinished'
}

@test "--html draws both sides, and the gate still applies" {
    sides
    run -1 trace-diff --html --fail-over 10% -o diff.html old.json new.json
    grep -q gone diff.html
    grep -q fresh diff.html
    run -2 trace-diff --html "$DATA/statistics-v1.json" new.json
    expect_in "$output" 'no stacks to draw'
}

@test "statistics of a damaged trace do not pass the gate" {
    head -c -40 "$DATA/jobs.json" >cut.json
    run -3 trace-stat --json cut.json -o saved.json
    run -3 trace-diff --fail-over 10% "$DATA/jobs.json" saved.json
    expect_in "$output" 'saved.json: these statistics were made from damaged input'
}

@test "shares of a small whole are not rounded to its samples" {
    printf 'a 2\nb 2\n' >old.folded
    printf 'a 60\nb 40\n' >new.folded
    trace-diff --normalize --tsv --sort delta old.folded new.folded | tail -n +2 |
        expect_lines 'a 50.00 60.00 10.00 20.00 grew' 'b 50.00 40.00 -10.00 -20.00 shrank'
    run -1 trace-diff --normalize --fail-over 10% --strict old.folded new.folded
}

@test "a comparison of more keys than it holds in memory loses none" {
    keys() { seq 90000 | awk -v slow="$1" '{ printf "{\"ph\":\"X\",\"name\":\"f%d\",\"ts\":%d,\"dur\":%d}\n", $1, $1 * 10, $1 == slow ? 5 : 1 }'; }
    trace-diff --tsv <(keys 7) <(keys 89999) | cut -f 1-3 >rows
    head -n 3 rows | expect_lines 'name old new' 'f7 5000 1000' 'f89999 1000 5000'
    grep -c $'\t1000\t1000$' rows | expect_lines 89998
}
