#!/usr/bin/env bats
# --type and --event mean the same in every tool.
# shellcheck disable=SC2086 # a tool or a choice is several words
load common

mixed() {
    echo '{"stackFrames":{"1":{"name":"hot"},"2":{"name":"cold"}},"traceEvents":[
        {"ph":"X","name":"job","pid":1,"ts":0,"dur":9},
        {"ph":"P","name":"cycles","pid":2,"ts":20,"sf":1},{"ph":"P","name":"faults","pid":2,"ts":21,"sf":2}]}'
}

@test "each tool takes both options, and they choose the same events" {
    mixed >t.json
    for row in '--type slice:job' '--type slices:job' '--event slice:job' '--event slices:job' \
        '--event fau:cold' '--type sample -e cycles:hot' '-e cycles --type slice,sample:hot'; do
        choice="-q ${row%:*}" name=${row#*:}
        trace-filter $choice t.json | trace-fmt --fields name | expect_lines "$name"
        trace-fmt $choice --fields name t.json | expect_lines "$name"
        trace-fmt $choice --folded t.json | sed 's/.*;//; s/ .*//' | expect_lines "$name"
        trace-callgraph $choice --root none t.json | trace-fmt --fields name | expect_lines "$name"
        trace-stat $choice --tsv t.json | cut -f 1 | expect_lines name "$name"
        trace-diff $choice --tsv t.json t.json | cut -f 1 | expect_lines name "$name"
        trace-sql $choice --tsv 'select name from slice union all select name from stack_profile_frame' t.json |
            expect_lines name "$name"
    done
    trace-report -e faults t.json >report.txt
    expect_in "$(<report.txt)" 'trace-filter --event faults t.json |'
    matches cold report.txt
    run ! matches -w -e hot -e job report.txt
    for choice in '--type sample' '--event sample'; do
        trace-fmt $choice --fields name t.json | expect_lines hot cold
        trace-stat -q $choice --tsv t.json | cut -f 1 | expect_lines name hot
    done
}

@test "a choice that contradicts itself is refused by each tool" {
    mixed >t.json
    for tool in trace-filter trace-fmt 'trace-fmt --folded' trace-callgraph trace-stat 'trace-stat --busy' \
        'trace-stat --info' trace-report 'trace-diff t.json' 'trace-sql select/**/1/**/from/**/slice'; do
        run -2 $tool --type slice --event cycles t.json
        expect_in "$output" '--event chooses samples, which --type leaves out'
    done
}

@test "a table or a tree is of one kind" {
    mixed >t.json
    for tool in trace-stat trace-callgraph; do
        run -2 $tool --type slice,sample t.json
        expect_in "$output" 'never summed'
        run -2 $tool -e cycles -e faults t.json
        expect_in "$output" 'never summed'
    done
    run -2 trace-callgraph --type counter t.json
    expect_in "$output" 'slices or samples'
    run -0 trace-callgraph --type sample -o none.tree <(trace-filter --type slice t.json)
    expect_in "$output" 'there are no samples'
}

@test "a call tree passes as what it was folded from" {
    mixed >t.json
    for event in slices cycles; do trace-callgraph -q --root none -e $event t.json; done >both.tree
    trace-filter --event cycles both.tree | trace-fmt --fields name | expect_lines hot
    trace-filter --type slice both.tree | trace-fmt --fields name | expect_lines job
    trace-filter --type node both.tree | trace-fmt --fields name | expect_lines job hot
}
