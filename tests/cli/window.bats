#!/usr/bin/env bats
# What --since and --until do beyond keeping the events between them.
load common
load slices

readings() {
    echo '[{"ph":"C","name":"heap","pid":1,"ts":0,"args":{"used":1,"free":9}},
        {"ph":"C","name":"queue","pid":1,"ts":5,"args":{"value":4}},
        {"ph":"C","name":"heap","pid":1,"ts":10,"args":{"used":2}},
        {"ph":"X","name":"job","pid":1,"ts":0,"dur":100},
        {"ph":"C","name":"queue","pid":1,"ts":40,"args":{"value":8}}]'
}

counters() { trace-filter -q --type counter "$@" | trace-fmt --fields ts,name,args; }

@test "two windows in a row keep what they have in common" {
    slices 'whole 0 100' 'early 10 5' 'late 60 5' >t.json
    trace-filter --until 20us t.json -o early.trace
    trace-fmt --json early.trace -o early.json
    trace-fmt --perfetto early.trace -o early.pftrace
    for early in early.trace early.json early.pftrace; do
        trace-filter -q --since 50us $early | trace-fmt --header --fields name | expect_lines name
        trace-filter --since 20us $early | trace-fmt --fields name | expect_lines whole
    done
    trace-filter --since 50us t.json | trace-filter -q --until 20us | trace-fmt --header --fields name | expect_lines name
    trace-filter -q --since 50us --until 20us t.json | trace-fmt --header --fields name | expect_lines name

    # The window of one stream says nothing of the next.
    { cat early.trace && trace-slice t.json; } | trace-filter --since @50us | trace-fmt --fields name | matches late
}

@test "a window starts with the value that each counter had then" {
    readings >t.json
    counters --since 20us t.json | expect_lines '20000 heap {"free":9,"used":2}' \
        '20000 queue {"value":4}' '40000 queue {"value":8}'
    counters --since 10us --name heap t.json | expect_lines '10000 heap {"free":9,"used":2}'
    trace-filter --since 7us t.json | counters --since 20us | expect_same counters --since 20us t.json
    trace-filter --since 20us --until 60us --name queue t.json | trace-stat --type counter --tsv |
        expect_lines 'name count min mean max last' 'queue 2 4 6 8 8'
}

@test "a counter has no value where the trace or an earlier window has ended" {
    readings >t.json
    [ "$(counters --since 101us t.json)" = '' ]
    [ "$(trace-filter --until 20us t.json | counters --since 50us)" = '' ]
}

@test "a window restates no value that a removed reading may have replaced" {
    echo '[{"ph":"X","name":"job","pid":1,"tid":1,"ts":0,"dur":2},
        {"ph":"C","name":"heap","cat":"a","pid":1,"tid":1,"ts":1,"args":{"used":1}},
        {"ph":"C","name":"heap","cat":"b","pid":1,"tid":2,"ts":5,"args":{"used":2}},
        {"ph":"X","name":"rest","cat":"a","pid":1,"tid":1,"ts":8,"dur":12}]' >t.json
    for tests in '--during job' '--arg used=1' '--tid 1' '--cat a' '--where cat=a' \
        '-v --since 4us --until 6us' '--name job --context 1us'; do
        # shellcheck disable=SC2086
        trace-filter $tests t.json -o some.trace
        counters some.trace | expect_lines '1000 heap {"used":1}'
        [ "$(counters --since 10us some.trace)" = '' ]
        [ "$(trace-fmt --json some.trace | counters --since 10us)" = '' ]
    done
    trace-filter --name heap t.json | counters --since 10us | expect_lines '10000 heap {"used":2}'
}

@test "a filtered counter has a mean only if all its readings are there, and that lasts to the trace's end" {
    echo '[{"ph":"X","name":"all","pid":1,"ts":0,"dur":100},{"ph":"X","name":"start","pid":1,"ts":0,"dur":15},
        {"ph":"C","name":"n","pid":1,"ts":0,"args":{"v":1}},{"ph":"C","name":"n","pid":1,"ts":10,"args":{"v":2}},
        {"ph":"C","name":"n","pid":1,"ts":50,"args":{"v":4}}]' >t.json
    mean() { trace-stat --type counter --tsv --columns max,mean | tail -n +2 | cut -f 2-; }
    trace-filter --during start t.json | mean | expect_lines '2 -'
    trace-filter --where pid=1 t.json | mean | expect_lines '4 2.9'
    for format in --json --perfetto; do
        trace-filter --type counter t.json | trace-fmt $format | mean | expect_lines '4 2.9'
    done
}
