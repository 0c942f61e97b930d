#!/usr/bin/env bats
# trace-stat over time, its counters, and its choice of columns and names.
load common
load slices

load_trace() {
    slices 'request 0 100' 'request 900 300' 'request 1500 100' 'request 3000 900' 'gc 3950 50 2'
}

counters() {
    echo '[{"ph":"C","name":"queue","pid":1,"ts":0,"args":{"value":2}},
        {"ph":"C","name":"load","pid":1,"ts":1000,"args":{"user":-0.5,"note":"text"}},
        {"ph":"C","name":"load","pid":1,"ts":2500,"args":{"user":"1.25"}},
        {"ph":"C","name":"queue","pid":1,"ts":3000,"args":{"value":10}},
        {"ph":"X","name":"work","pid":1,"ts":0,"dur":4000}]'
}

@test "--columns picks the metrics, and any percentile is one" {
    load_trace >t.json
    trace-stat --columns p75,count,p99.9,p0 --sort p100 --tsv -n 1 t.json |
        expect_lines 'name p75 count p99.9 p0' 'request 450000 4 898200 100000'
    trace-stat --columns p75 --json t.json | trace-stat --tsv | expect_same trace-stat --tsv t.json
    run -2 trace-stat --columns count,p t.json
    run -2 trace-stat --columns last t.json
    expect_in "$output" 'slices, which have no last'
}

@test "--interval gives a row for each period and key, whatever was filtered out" {
    load_trace | trace-filter --min-dur 200us | trace-stat --interval 1ms --columns count,max --tsv | expect_lines \
        'ts name count max' '0 request 1 300000' '1000000 request 0 -' '2000000 request 0 -' '3000000 request 1 900000'
    load_trace | trace-stat --interval 2500us --columns count | expect_lines \
        '    ts  count  name' '   0us      3  request' '   0us      0  gc' '2500us      1  request' '2500us      1  gc'
    run -1 trace-stat --interval 1ms --fail-if 'count<1' <(load_trace | trace-filter --name request)
    expect_in "$output" '2000000 request: count is 0'
}

@test "the periods of a series add up to the whole, with recursion and samples too" {
    slices 'f 0 25' 'f 12 10' 'f 26 2' | trace-stat --interval 10us --columns count,total,self --tsv |
        expect_lines 'ts name count total self' '0 f 1 25000 15000' '10000 f 1 0 10000' '20000 f 1 2000 2000'
    for time in 1.0 1.5 2.2; do
        printf 'prog 7 %s00000: 5 cycles:\n\t1 f (/p)\n\t2 main (/p)\n\n' $time
    done | trace-stat --interval 1s --tsv | expect_lines 'ts name count total self' \
        '0 f 2 10 10' '0 main 2 10 0' '1000000000 f 1 5 5' '1000000000 main 1 5 0'
}

@test "series are saved, merged, made coarser and summed" {
    load_trace >t.json
    trace-stat --interval 1ms --json -o series.json t.json
    trace-stat --json series.json | cmp - series.json
    trace-stat --json series.json series.json | expect_same trace-stat --json --interval 1ms t.json t.json
    trace-stat --json --interval 2ms series.json | expect_same trace-stat --json --interval 2ms t.json
    trace-stat --json --by name series.json | expect_same trace-stat --json t.json
    trace-diff --fail-over 0% series.json t.json
    run -2 trace-stat --interval 1ms --by ts t.json
    run -2 trace-stat --interval 1500us series.json
    run -2 trace-stat series.json <(trace-stat --json t.json)
    expect_in "$output" 'saved without --interval'
    run -2 trace-stat --interval 1ms <(trace-callgraph t.json)
}

@test "a series of too many rows is refused, and one of too many empty rows leaves them out" {
    slices 'a 0 1' 'a 1000000000 1000' >t.json
    trace-stat -q --interval 1ns --columns count --tsv t.json | expect_lines 'ts name count' '0 a 1' '1000000000000 a 1'
    run -2 trace-stat --interval 1ns --fail-if 'count<1' t.json
    run -2 trace-stat --interval 1ns --busy t.json
    expect_in "$output" 'give a longer --interval'
}

@test "--busy cuts slices at the edges of the periods, and tells how many ran at once" {
    slices 'job 0 25 1' 'job 5 10 2' 'other 34 1 3' | trace-filter --name job |
        trace-stat --busy --interval 10us --tsv | expect_lines 'ts name busy idle gaps busy% concurrency' \
        '0 job 10000 0 0 100.00 1.50' '10000 job 10000 0 0 100.00 1.50' \
        '20000 job 5000 5000 0 50.00 0.50' '30000 job 0 5000 0 0.00 0.00'
}

@test "a window bounds the idle time, the periods and a counter's last value" {
    slices 'job 0 12' 'job 18 1' 'job 24 10' 'other 90 10' >t.json
    trace-filter --since 10us --until 30us -o window.trace t.json
    trace-stat --busy --tsv window.trace | cut -f 1-4 | expect_lines 'name busy idle gaps' 'job 9000 11000 11000'
    trace-stat --busy --interval 8us --tsv window.trace | cut -f 1,3,4 |
        expect_lines 'ts busy idle' '8000 2000 4000' '16000 1000 7000' '24000 6000 0'
    trace-filter --since 40us --until 95us t.json | trace-stat --interval 25us --columns count --tsv |
        expect_lines 'ts name count' '25000 other 0' '50000 other 0' '75000 other 1'
    counters | trace-filter --name queue --until 3200us | trace-stat --type counter --columns mean --tsv |
        expect_lines 'name mean' 'queue 2.5'
}

@test "on a terminal a bar shows the course" {
    load_trace >t.json
    script -qec 'stty cols 80; trace-filter --name request t.json | trace-stat --interval 2ms --columns total' \
        /dev/null </dev/null | tr -d '\r' |
        expect_lines ' ts  total  course        name' '0ms  500us  ██████▊       request' '2ms  900us  ████████████  request'
}

@test "--overlap tests any field, and a slice never covers itself" {
    slices 'a 0 10 1 comm' 'b 5 10 2 comm' 'c 12 8 3 compute' >t.json
    trace-stat --by args.detail --overlap args.detail=compute --tsv t.json | cut -f 1,2,6 |
        expect_lines 'args.detail busy overlap' 'comm 15000 3000' 'compute 8000 0'
    trace-stat --overlap 'args.detail=com*' --tsv t.json | cut -f 1,6 |
        expect_lines 'name overlap' 'a 5000' 'b 8000' 'c 3000'
    slices 'x=y 0 4 1' 'a 0 10 2' | trace-stat --overlap x=y --tsv | cut -f 1,6 |
        expect_lines 'name overlap' 'a 4000' 'x=y 0'
}

@test "one GPU's compute hides no communication of another GPU" {
    jq -n '[[0, 1, "nccl", 0, 10], [0, 2, "gemm", 2, 6], [1, 1, "nccl", 5, 15], [1, 2, "gemm", 7, 5], [2, 2, "gemm", 0, 30]
        | {ph: "X", cat: "kernel", pid: .[0], tid: .[1], name: .[2], ts: .[3], dur: .[4]}]
        + [{ph: "X", pid: 9, name: "host", ts: 4, dur: 8}]' >t.json
    overlap() { trace-stat --columns overlap --tsv "$@" t.json | tail -n +2 | sort; }
    overlap --by pid,name --overlap gpu=compute |
        expect_lines '0 gemm 0' '0 nccl 6000' '1 gemm 0' '1 nccl 5000' '2 gemm 0' '9 host 8000'
    # Hidden from 2 to 5, from 7 to 8 and from 10 to 12.
    overlap --overlap gpu=compute | expect_lines 'gemm 0' 'host 8000' 'nccl 6000'
    overlap --overlap gpu=compute --interval 4us | grep 'nccl.[^0]' | expect_lines '0 nccl 2000' '4000 nccl 2000' '8000 nccl 2000'
    overlap --overlap host | expect_lines 'gemm 8000' 'host 0' 'nccl 8000'
}

@test "a counter's mean is weighted by time" {
    counters | trace-stat --type counter --tsv |
        expect_lines 'name count min mean max last' 'queue 2 2 4 10 10' 'load user 2 -0.5 0.375 1.25 1.25'
    counters | trace-filter --name queue | trace-stat --type counter --interval 2ms --tsv |
        expect_lines 'ts name count min mean max last' '0 queue 1 2 2 2 2' '2000000 queue 1 2 6 10 10'
}

@test "counters are saved, merged and gated" {
    counters >t.json
    trace-stat --type counter --interval 1ms --json -o series.json t.json
    trace-stat --by name --tsv series.json | expect_same trace-stat --type counter --tsv t.json
    run -1 trace-stat --type counter --fail-if 'min<-0.25' t.json
    expect_in "$output" 'load user: min is -0.5'
    run -1 trace-diff --type counter --metric max --fail-over 10% t.json <(sed 's/1\.25/1.5/' t.json)
    expect_in "$output" 'load user: max grew +20.0%, from 1.25 to 1.5'
}

@test "a counter holds only until its own input ends" {
    counters >short.json
    slices 'long 0 90000' >long.json
    trace-stat --type counter --columns mean --tsv -n 1 short.json long.json | expect_lines 'name mean' 'queue 4'
}

@test "PyTorch's memory is a counter for each device, once" {
    allocation() {
        echo "{\"ph\":\"i\",\"name\":\"[memory]\",\"pid\":1,\"ts\":$1,\"args\":{\"Device Type\":$2,\"Device Id\":$3,
            \"Bytes\":8,\"Total Allocated\":$4,\"Total Reserved\":64}}"
    }
    echo "[$(allocation 0 1 0 8), $(allocation 1 0 -1 40), $(allocation 3 1 0 16), $(allocation 4 1 0 8)]" >t.json
    trace-stat --type counter --sort name --tsv t.json | expect_lines 'name count min mean max last' \
        '[memory] cpu Total Allocated 1 40 40 40 40' '[memory] cpu Total Reserved 1 64 64 64 64' \
        '[memory] cuda:0 Total Allocated 3 8 10 16 8' '[memory] cuda:0 Total Reserved 3 64 64 64 64'
    trace-fmt --json t.json | trace-stat --type counter | expect_same trace-stat --type counter t.json
    trace-stat --type instant --tsv t.json | expect_lines 'name count' '[memory] 4'
}

@test "--rename rewrites every match, rule by rule, after --simplify" {
    slices 'get/12/34 0 1' 'get/5/6 1 2' 'v<int>::é 3 4' >t.json
    trace-stat --columns count --tsv --simplify --rename '[0-9]+=N' --rename '^(.*)<\$>::(.)$=\2\=\1' t.json |
        expect_lines 'name count' 'é=v 1' 'get/N/N 2'
    slices 'abc 0 1' | trace-stat --columns count --tsv --rename 'b*=-' | expect_lines 'name count' '-a-c- 1'
    slices 'step#1 0 9' 'a 1 1' 'step#2 10 9' 'a 11 1' | trace-filter --name a |
        trace-stat --simplify --by 'parent,ancestor.step*' --columns count --tsv |
        expect_lines 'parent ancestor.step* count' 'step#$ step#$ 2'
    echo 'f (w.py:1);a 2' | trace-callgraph --simplify --rename 'a=aa' | trace-fmt --folded | tr ' ' '\t' |
        expect_lines 'f (w.py);aa 2'
    slices 'x 0 1 1 a' | trace-callgraph --root none --name-by args.detail --rename 'a=aa' |
        trace-stat --columns count --tsv | expect_lines 'name count' 'aa 1'
    for rule in nothing '=x' '(=x' 'a=\1'; do
        run -2 trace-stat --rename "$rule" t.json
        expect_in "$output" "--rename $rule: "
    done
}

@test "the samples of a recording are shown, unless it has slices beside its commands" {
    echo '{"stackFrames":{"1":{"name":"hot"}},"traceEvents":[{"ph":"X","cat":"command","name":"job","pid":1,"ts":0,"dur":9},
        {"ph":"P","name":"cycles","pid":2,"ts":20,"sf":1}]}' >t.json
    trace-stat --columns count --tsv t.json | expect_lines 'name count' 'hot 1'
    trace-diff --tsv t.json t.json | cut -f 1 | expect_lines name hot
    trace-stat --event slices --columns count --tsv t.json | expect_lines 'name count' 'job 1'
    sed 's/]}/,{"ph":"X","name":"scope","pid":2,"ts":30,"dur":1}]}/' t.json | trace-stat -q --columns count --tsv |
        expect_lines 'name count' 'job 1' 'scope 1'
}
