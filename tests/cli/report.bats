#!/usr/bin/env bats
load common
load causes

# Prints the rows under a heading of the report in the file `report`, without the column names.
section() {
    awk -v heading="## $1" '
        $0 == heading { is_inside = 1; next }
        !is_inside { next }
        $0 == "" { exit }
        /^\$ / { is_command = 1 }
        is_command { is_command = /\|$/; is_table = 1; next }
        is_table && rows++ { $1 = $1; print }' report
}

# Makes the report, and then makes it again with each table from a run of the pipeline above it.
expect_true_pipelines() {
    trace-report -q "$@" >report
    awk '/^\$ / { is_command = 1; sub(/^\$ /, "") } is_command { print; is_command = /\|$/ }' report >pipelines
    awk '/^\$ / { is_command = 1 }
        is_command { is_command = /\|$/; is_table = 1; next }
        $0 == "" || /^(and [0-9]+ more|Nothing was lost)/ { is_table = 0 }
        is_table' report | expect_same bash -e -o pipefail pipelines 2>told
}

# Two ranks. The second computes for 10 us longer.
make_ranks() {
    gpu_trace | jq '.traceEvents += [{ph: "X", pid: 9, tid: 9, cat: "python_function", name: "nn.Module: Linear_0", ts: 9, dur: 11}]' >a.json
    jq '.distributedInfo.rank = 6 | (.traceEvents[] | select(.name == "second") | .dur) += 10' a.json >b.json
}

@test "GPU: each rank and step, operators, modules and the slowest rank" {
    make_ranks
    expect_true_pipelines a.json b.json
    section 'GPU: busy and idle time' | expect_lines '70.0us 14.0us 30.0us 70.0% 5' '75.0us 14.0us 25.0us 75.0% 6'
    section 'GPU: compute, communication and copies' | grep comm |
        expect_lines '55.0us 7.00us 87.3% 5 comm' '55.0us 2.00us 96.4% 6 comm'
    section 'GPU: busy and idle time of each step' | grep ' 2 5$' | expect_lines '68.0us 12.0us 2 5'
    section 'GPU: compute, communication and copies of each step' | grep ' 2 5 ' |
        expect_lines '55.0us 7.00us 2 5 comm' '61.0us 61.0us 2 5 compute'
    section 'Was the host late?' | grep ' 5 ' | expect_lines '4 116us 2 5 host-late'
    section 'GPU time by operator' | cut -d' ' -f1,2,5 | expect_lines '4 126us graph' '2 110us reduce' '2 6.00us sum' '2 4.00us -'
    section 'GPU time by module' | matches -x '4 126us .* nn.Module: Linear'
    section 'The slowest rank' | expect_lines '71.0us 6' '61.0us 5'
    grep -Fx -- '- 2 slices stay roots, since their launches are not in the trace' report
}

@test "GPU: several GPUs of one rank are told apart" {
    gpu_trace | jq '(.traceEvents[] | select(.name == "second") | .pid) = 1 |
        .traceEvents += [{ph: "M", pid: 1, name: "process_labels", args: {labels: "GPU 1"}}]' >two.json
    expect_true_pipelines two.json
    section 'GPU: compute, communication and copies' | grep comm | expect_lines '55.0us 37.0us 32.7% 5 GPU 0 of rank 5 comm'
}

@test "GPU: a trace without ranks or steps" {
    gpu_trace | jq '.traceEvents | map(select(.name != "ProfilerStep#2")) |
        (.[] | select(.name == "first") | .ts) = 116 | (.[] | select(.name == "second") | .ts) = 150' >one.json
    expect_true_pipelines one.json
    section 'GPU: busy and idle time' | matches ' GPU 0$'
    section 'Was the host late?' | expect_lines '3 86.0us GPU 0 host-late' '1 30.0us GPU 0 queued'
    run ! grep -q 'each step\|slowest rank' report
}

@test "a build: no time counts twice, and include chains hold after a filter" {
    jq -n '[["ExecuteCompiler", 0, 100], ["ParseClass", 22, 20], ["ParseClass", 24, 1], ["ParseClass", 55, 2]
        | {ph: "X", name: .[0], ts: .[1], dur: .[2]}]
        + [["tiny.h", 12, 13], ["inner.h", 25, 35], ["outer.h", 10, 50]
        | {ph: "b", ts: .[1], args: {detail: .[0]}}, {ph: "e", ts: .[2]}
        | . + {name: "Source", cat: "Source", id: 0}]' >a.json
    expect_true_pipelines a.json
    section 'Time by name' | cut -d' ' -f2,7 | expect_lines '58.0us ExecuteCompiler' '30.0us Source' '12.0us ParseClass'
    trace-filter --min-dur 5us a.json -o long
    expect_true_pipelines long
    section 'Include chains' | expect_lines '1 40.0us outer.h' '1 10.0us outer.h;inner.h'
}

@test "a build: steps, files, include chains, templates and demangled functions" {
    mkdir build
    echo 'template <class T> struct Box { T twice(T x) { return x + x; } };' >box.h
    echo '#include "box.h"' >all.h
    for type in int long; do
        echo "#include \"all.h\"
            $type use($type x) { return Box<$type>().twice(x); }" >$type.cpp
        clang++ -O1 -ftime-trace -ftime-trace-granularity=0 -c $type.cpp -o build/$type.o
    done
    expect_true_pipelines build
    section 'Compilers over time' | matches slice
    section 'Files that took longest to parse' | matches ' build/long.json$'
    section 'Headers' | matches '^2 .*/box.h$'
    section 'Include chains' | cut -d' ' -f1,3 | expect_lines '2 all.h' '2 all.h;box.h'
    section 'Templates' | matches '^1 .* Box<int>::twice$'
    section 'Families of templates' | matches '^2 .* Box<\$>::twice$'
    section 'Functions that took longest to compile' | matches ' use$'

    printf '# ninja log v5\n0\t4\t1\tint.o\t1\n0\t9\t1\tlong.o\t2\n9\t15\t1\tapp\t3\n' >.ninja_log
    expect_true_pipelines .ninja_log
    section 'The longest build steps' | expect_lines '9.00ms long.o' '6.00ms app' '4.00ms int.o'
    section 'Build steps over time' | sed -n '4,5p' | expect_lines '3ms 2.00 100.0% slice' '4ms 1.00 100.0% slice'
}

@test "clang 19's headers are async, and make the same chains" {
    jq -n '[{ph: "X", name: "ExecuteCompiler", ts: 0, dur: 100}, {ph: "X", name: "ParseClass", ts: 30, dur: 10},
        (["b.h", 20, 50], ["lib/a.h", 10, 60] | {cat: "Source", name: "Source", id: 0} as $source |
            $source + {ph: "b", ts: .[1], args: {detail: .[0]}}, $source + {ph: "e", ts: .[2]})] |
        map(. + {pid: 1, tid: 1})' >a.json
    expect_true_pipelines a.json
    section 'Include chains' | expect_lines '1 50.0us a.h' '1 30.0us a.h;b.h'
}

@test "spans: latency, errors, and who owns all requests and the slowest" {
    # Request 200 waits for the database, and fails there. The others wait for the cache.
    jq -n '[range(1; 201) | . as $n | {traceId: "\(.)", timestamp: (. * 10000)} |
        . + {id: "1", name: "page", duration: (if $n == 200 then 5000 else 100 + $n end), localEndpoint: {serviceName: "web"}},
        . + {id: "2", parentId: "1"} + if $n == 200
            then {name: "query", duration: 4000, tags: {error: ""}, localEndpoint: {serviceName: "db"}}
            else {name: "get", duration: 90, localEndpoint: {serviceName: "cache"}} end]' >spans.json
    expect_true_pipelines -n 3 spans.json
    section 'The longest requests' | cut -d' ' -f1,3- | expect_lines '5.00ms web page' '299us web page' '298us web page'
    section 'Errors by service and operation' | expect_lines '1 4.00ms 4.00ms db query'
    section 'Time on the critical path' | expect_lines '22.9ms 200 web page' '17.9ms 199 cache get' '4.00ms 1 db query'
    section 'Time on the critical path of the slowest 1 % of the requests' | sed -n 1p | expect_lines '4.00ms 1 db query'
}

@test "samples, waits, the scheduler, trees and saved statistics" {
    printf 'main;a;leaf 3\nmain;b;leaf 2\nmain;a 1\n' >stacks.txt
    expect_true_pipelines stacks.txt
    section 'The hottest functions' | sed -n 1p | matches '^5 5 5 .*leaf$'
    section 'Who calls them' | sed -n 1,2p | awk '{ print $(NF - 1), $NF }' | expect_lines 'leaf a' 'leaf b'
    printf '%s\n' 'app 7 1.0: 5000 off-cpu:' $'\t1 schedule (k)' $'\t2 read (app)' $'\t3 main (app)' '' \
        'app 7 2.0: 1000 cpu-clock:' $'\t4 parse (app)' $'\t3 main (app)' '' >perf.txt
    expect_true_pipelines perf.txt
    section 'Where threads waited' | sed -n 1p | matches '^1 5.00us app main;read'
    section 'The hottest functions' | awk '{ print $NF }' | expect_lines parse main
    expect_true_pipelines "$DATA/handoff.ftrace"
    section 'Which threads ended the waits' | sed -n 1p | expect_lines '1 130us 130us 130us ui main sleeping io:0'
    trace-callgraph --invert -o inverted.tree "$DATA/jobs.json"
    expect_true_pipelines inverted.tree
    section 'The hottest functions' | matches ' serve$'
    trace-stat --json -o saved.json "$DATA/jobs.json"
    expect_true_pipelines saved.json
    section 'The saved statistics' | matches ' serve$'
}

@test "any trace: names, the longest slices and counters, however it is read" {
    cp "$DATA/jobs.json" .
    expect_true_pipelines -n 2 jobs.json
    section 'The longest slices' | awk '{ print $NF }' >longest
    trace-filter --type slice jobs.json | trace-fmt --fields dur,name | sort -nr | sed -n '1,2s/.*\t//p' | diff longest -
    section Counters | matches queue
    grep -Ex 'and [0-9]+ more rows' report
    # A pipe can be read only once.
    trace-slice jobs.json | trace-report -n 2 --memory 1M -j 1 | grep -v '^\$\|^    trace\|^FILE stands' |
        expect_same grep -v '^\$\|^    trace' report
    trace-report - <jobs.json | matches -Fx '$ trace-stat --info FILE'
    # A file that is sliced already need not be sorted, but its kind is known only at its end.
    { seq 9000 | awk '{ printf "{\"ph\":\"X\",\"name\":\"a\",\"ts\":%d,\"dur\":1}\n", $1 }'
        echo '{"ph":"X","cat":"kernel","name":"k","ts":9999,"dur":1}'; } | trace-slice -o late.trace
    trace-report -q late.trace | matches -x '## GPU time by kernel'
    echo '[]' | trace-report | matches -x 'Nothing was lost or repaired.'
}

@test "the pipelines repeat the input's options, and quote any file name" {
    odd=$'-it\'s $(touch ran)\e[1m\n.json'
    for name in "$odd" "a b'c.json" 1.json; do cp -- "$DATA/jobs.json" "$name"; done
    expect_true_pipelines --same-host --offset 1.json=-1ms -- "$odd" "a b'c.json" 1.json
    grep -q '^\$ set -- --same-host --offset 1.json=-1000000ns -- ' report
    run ! grep -q $'\e' report
    [ ! -e ran ]
}

# shellcheck disable=SC2016 # The backquotes are Markdown's.
@test "Markdown has headings, fenced pipelines and inert names" {
    echo '[{"ph": "X", "name": "<b>|`x`", "ts": 0, "dur": 5}]' >t.json
    trace-report --markdown t.json | sed -n '/^## The longest/,$p' | expect_lines '## The longest slices' '' \
        'max is the duration, and ts the start in nanoseconds.' '' '```sh' \
        'trace-filter --longest 10 t.json |' '    trace-stat --by ts,thread,name --simplify --columns max --sort max' '```' '' \
        '| ts | thread | name | max |' '| --- | --- | --- | ---: |' '| 0 | - | &lt;b&gt;\|\`x\` | 5.00us |'
}

@test "damage is in the report, and in the status" {
    head -c 700 "$DATA/jobs.json" >cut.json
    run -3 --separate-stderr trace-report cut.json
    expect_in "$output" $'## What was lost or repaired\nThe input is damaged.'
    run -2 trace-report -o kept missing.json
    [ ! -e kept ]
}

@test "trace-filter --longest keeps the longest slices, and the earliest of equals" {
    events 'X 1 0 100 outer' 'X 1 10 30 first' 'X 2 15 30 second' 'X 2 50 5 short' 'X 2 60 40 last' >t.json
    longest() { trace-filter --longest "$@" t.json | trace-fmt --fields stack,self | sort; }
    longest 3 | expect_lines 'last 40000' 'outer 70000' 'outer;first 30000'
    longest 1 --tid 2 | expect_lines 'last 40000'
    longest 9999999 | wc -l | expect_lines 5
    longest 0 | wc -l | expect_lines 0
}

@test "--busy takes --columns, and a frame renamed to nothing leaves the stack" {
    events 'X 1 0 100 outer' 'X 1 10 30 inner' 'X 2 90 30 other' >t.json
    trace-stat --overlap outer --columns exposed,busy --sort exposed --tsv t.json |
        expect_lines 'name exposed busy' 'outer 100000 100000' 'other 20000 30000' 'inner 0 30000'
    run -2 trace-stat --busy --columns exposed t.json
    expect_in "$output" '--busy has no column "exposed"'
    trace-filter --name inner t.json | trace-stat --by stack --rename 'outer=' --columns count --tsv |
        expect_lines 'stack count' 'inner 1'
}
