#!/usr/bin/env bats
# trace-link, and the fields and filters that go with it.
load common
load causes

@test "GPU work hangs under its launch, with or without flows, and under a launch that seems to come later" {
    gpu_trace >torch.json
    trace-link torch.json -o linked 2>told
    trace-filter -q --where 'gpu=*' linked |
        trace-fmt -q --fields name,gpu,rank,step,delay,ancestor.cpu_op,depth,process | sort | expect_lines \
        'early compute 5 2 0 sum 3 GPU 0 of rank 5' 'first compute 5 2 3000 graph 3 GPU 0 of rank 5' \
        'ncclKernel_AllReduce comm 5 2 9000 reduce 3 GPU 0 of rank 5' 'second compute 5 2 33000 graph 3 GPU 0 of rank 5' \
        'upload copy 5 - - - 0 GPU 0 of rank 5'
    expect_lines 'trace-link: 1 slice stays a root, since its launch is not in the trace' <told
    trace-fmt --fields slice_id,ts,dur,self,tid torch.json | sort >before
    trace-fmt -q --fields slice_id,ts,dur,self,tid linked | sort | expect_same cat before
}

@test "each input's kernels find the launches of that input" {
    gpu_trace >a.json
    sed 's/"rank": *5/"rank": 6/; s/"graph"/"other"/' a.json >b.json
    trace-link -q a.json b.json | trace-filter -q --name first | trace-fmt -q --fields rank,ancestor.cpu_op | sort |
        expect_lines '5 graph' '6 other'
}

@test "what PyTorch repeats on the GPU counts only if it is alone" {
    gpu_trace >torch.json
    trace-filter --name 'ProfilerStep*' torch.json | trace-stat --columns count,total --tsv | tail -n +2 |
        expect_lines 'ProfilerStep#2 1 100000'
    trace-filter --cat gpu_user_annotation torch.json >alone
    trace-stat --columns count,total --tsv alone | tail -n +2 | expect_lines 'ProfilerStep#2 1 70000'
    trace-callgraph --root none alone | trace-fmt --folded | expect_lines 'ProfilerStep#2 70000'
}

@test "a task hangs under the latest link that left before it started, and in its root's thread" {
    events 'X 1 0 100 ask' 's 1 10 1' 'X 3 0 50 other' 's 3 5 2' 's 3 40 3' 'X 2 0 200 loop' 'X 2 30 40 work' \
        'f 2 30 1' 'f 2 31 2' 'f 2 45 3' 'X 2 50 5 parse' >job.json
    trace-link job.json | trace-filter --type slice | trace-fmt --fields stack,self,delay,flags | sort | expect_lines \
        'ask 100000 - -' 'ask;work 35000 20000 linked' 'ask;work;parse 5000 - linked' 'loop 160000 - -' 'other 50000 - -'
    trace-link job.json | trace-callgraph | trace-fmt --folded | sort |
        expect_lines '1;ask 100000' '1;ask;work 35000' '1;ask;work;parse 5000' '2;loop 160000' '3;other 50000'
}

@test "a filter keeps the links between the slices that it keeps, and a lost cause is reported" {
    "$TRACEPIPE_BUILD/tests/generate-messy" 4 3000 >raw.json
    lines() { trace-link -q "$@" | trace-filter -q --type slice --type instant | trace-fmt -q --fields ts,stack,delay,parent_id | sort; }
    trace-filter -q -v --type flow raw.json -o filtered
    lines filtered | expect_same lines raw.json
    events 'X 1 0 5 post' 's 1 1 1' 'X 2 30 40 work' 'f 2 30 1' | trace-filter --name work | trace-link -o out 2>told
    expect_lines 'trace-link: 1 link was not followed, since a filter removed the slice that it left' <told
}

@test "a missing launch counts once, however often the trace is linked" {
    gpu_trace | trace-link -q | trace-critical -o out 2>told
    expect_lines 'trace-critical: 1 slice stays a root, since its launch is not in the trace' <told
}

@test "work finds the launch of its own time where correlation ids repeat" {
    gpu_trace | jq '.traceEvents += (.traceEvents | map(select(.ts) | .ts += 1000 | .name |= sub("^graph"; "again")))' |
        trace-link -q | trace-filter -q --name first | trace-fmt -q --fields ancestor.cpu_op | expect_lines graph again
}

# chain COUNT ARGUMENT: tasks of one name, each of which posts the next.
chain() {
    awk -v count="$1" -v argument="$2" 'BEGIN { for (i = 1; i <= count; i++) {
        printf "{\"ph\":\"X\",\"name\":\"RunTask\",\"pid\":1,\"ts\":%d,\"dur\":5,\"args\":{\"n\":%d,\"from\":\"f%d\"}}\n", 10 * i, i, i % argument
        printf "{\"ph\":\"f\",\"bp\":\"e\",\"id\":%d,\"pid\":1,\"ts\":%d}\n", i, 10 * i
        printf "{\"ph\":\"s\",\"id\":%d,\"pid\":1,\"ts\":%d}\n", i + 1, 10 * i + 1 } }'
}

@test "a chain is folded where the same place posts the same task, and starts anew at depth 256" {
    deepest() { chain 1000 "$1" | trace-link | trace-filter --type slice | trace-fmt --fields depth | sort -n | tail -n 1; }
    deepest 1 | expect_lines 2
    deepest 7 | expect_lines 8
    deepest 9999 | expect_lines 255
}

@test "a build is one tree, from its steps down to the headers, in which no time counts twice" {
    mkdir -p build/src
    printf '# ninja log v5\n0\t100\t0\tsrc/a.cc.o\t1\n100\t120\t0\tprogram\t2\n' >build/.ninja_log
    jq -n '[["ExecuteCompiler", 10, 80], ["Frontend", 12, 50], ["ParseClass", 22, 20], ["ParseClass", 55, 5]
        | {ph: "X", name: .[0], ts: (.[1] * 1000), dur: (.[2] * 1000)}]
        + [["inner.h", 25, 35], ["outer.h", 20, 50]
        | {ph: "b", ts: (.[1] * 1000), args: {detail: .[0]}}, {ph: "e", ts: (.[2] * 1000)}
        | . + {name: "Source", cat: "Source", id: 0}]' >build/src/a.cc.json
    trace-link ./build | trace-callgraph --root none --name-by args.detail | trace-fmt --folded |
        sed 's/^src.a.cc.o;ExecuteCompiler/./; s/000000$//' | sort | expect_lines '. 30' '.;Frontend 15' \
        '.;Frontend;ParseClass 5' '.;Frontend;outer.h 10' '.;Frontend;outer.h;ParseClass 10' \
        '.;Frontend;outer.h;ParseClass;inner.h 10' 'program 20' 'src/a.cc.o 20'
}

@test "a slice that overlaps a header in part leaves it the time, and its includes" {
    jq -n '[["Frontend", 0, 100], ["late", 25, 45], ["early", 5, 10], ["class", 42, 3]
        | {ph: "X", name: .[0], ts: .[1], dur: .[2]}]
        + [["inner.h", 30, 40], ["outer.h", 10, 60]
        | {ph: "b", ts: .[1], args: {detail: .[0]}}, {ph: "e", ts: .[2]}
        | . + {name: "Source", cat: "Source", id: 0}]' >a.json
    trace-link a.json | trace-link | trace-callgraph --root none --name-by args.detail | trace-fmt --folded |
        sed 's/^Frontend/./; s/000$//' | sort | expect_lines '. 35' '.;early 5' '.;late 10' \
        '.;outer.h 37' '.;outer.h;class 3' '.;outer.h;inner.h 10'
    trace-filter -v --name class a.json | trace-link | trace-filter --name Frontend | trace-fmt --fields self |
        expect_lines 35000
    trace-filter -v --name early a.json | trace-link | trace-filter --name Frontend | trace-fmt --fields self |
        expect_lines -
}

@test "a launch that lies inside its own kernel is a cycle, and loses no slice" {
    echo '[{"ph":"X","cat":"kernel","name":"k","ts":0,"dur":9,"args":{"correlation":1}},
        {"ph":"X","cat":"cuda_runtime","name":"l","ts":1,"dur":1,"args":{"correlation":1}}]' >cycle.json
    trace-link cycle.json -o linked 2>told
    trace-fmt -q --fields stack linked | expect_lines 'k;l' k
    expect_lines 'trace-link: 1 cycle of parents or links was broken' <told
}

@test "a linked trace gives the same answers by any route, and reads back" {
    "$TRACEPIPE_BUILD/tests/generate-messy" 3 6000 >raw.json
    lines() { trace-fmt -q --fields ts,dur,self,stack,delay,flags,slice_id,parent_id "$@" | sort; }
    trace-link -q raw.json -o linked
    lines linked >expected
    [ "$(grep -c linked expected)" -gt 50 ]
    trace-sort -q raw.json | trace-link -q -m 64K -j 3 | lines | expect_same cat expected
    trace-sort -q linked | trace-link -q | lines | expect_same cat expected
    trace-fmt -q --json linked | lines | expect_same cat expected
    trace-fmt -q --perfetto linked | lines | expect_same cat expected
    trace-stat -q --tsv linked >table
    trace-sort -q linked | trace-stat -q --tsv | expect_same cat table
}

@test "--where tests any field: one of each that is named" {
    gpu_trace >torch.json
    names() { trace-filter "$@" torch.json | trace-fmt --fields name | sort; }
    names --where gpu=comm --where gpu=copy | expect_lines ncclKernel_AllReduce upload
    names --where 'gpu=co*' --where tid=8 | expect_lines ncclKernel_AllReduce
    names --where 'ancestor.cpu_op=g*' | expect_lines cudaGraphLaunch
    run -2 trace-filter --where gpus=1 torch.json
    expect_in "$output" 'did you mean "gpu"'
}

@test "--descendants keeps all under what passed, across a gap and on other tracks" {
    events 'X 1 0 100 ask' 'X 1 5 20 post' 's 1 10 1' 'X 2 130 40 work' 'f 2 130 1' 'X 2 135 5 parse' \
        'X 1 200 10 ask' 'X 1 201 1 post' >job.json
    trace-link job.json -o linked
    kept() { trace-filter --name ask --min-dur 50us --descendants "$@" | trace-fmt --fields ts,type | sort -n; }
    kept linked | expect_lines '0 slice' '5000 slice' '10000 flow' '130000 flow' '130000 slice' '135000 slice'
    kept -v linked | expect_lines '200000 slice' '201000 slice'
    trace-filter -v --name work --name post linked | kept | expect_lines '0 slice' '135000 slice'
}

@test "inputs that were written to one file keep their ranks and their launches" {
    for rank in 0 1; do
        gpu_trace | jq --argjson rank $rank '.distributedInfo.rank = $rank |
            .traceEvents[] |= (select(.cat == "cpu_op").name += "\($rank)" | select(.ts).ts += $rank)' >"rank$rank.json"
        jq 'del(.distributedInfo)' "rank$rank.json" >"plain$rank.json"
    done
    sums() { trace-link -q "$@" | trace-stat -q --tsv --by rank,ancestor.cpu_op,name --columns count,total | sort; }
    for inputs in 'rank0.json rank1.json' 'plain0.json plain1.json' 'plain0.json rank1.json' 'rank0.json plain1.json'; do
        read -ra files <<<"$inputs"
        trace-fmt -q --json "${files[@]}" -o merged.json
        sums merged.json | expect_same sums "${files[@]}"
        trace-fmt -q --perfetto "${files[@]}" | sums | expect_same sums "${files[@]}"
        trace-fmt -q --json merged.json "${files[@]}" | sums | expect_same sums "${files[@]}" "${files[@]}"
    done
    mkdir parts
    trace-fmt -q --split 4K -o parts/part.json rank0.json rank1.json
    sums parts | expect_same sums rank0.json rank1.json
}

@test "a link that a filter kept survives --context, JSON and protobuf" {
    events 'X 1 0 100 post' 'X 2 20 80 task' 'X 3 80 1 hit' 's 1 10 1' 'f 2 20 1' >job.json
    task() { trace-link | trace-filter --name task | trace-fmt --fields stack,delay; }
    trace-filter --name hit --context 5us job.json | task | expect_lines 'post;task 10000'
    for format in --json --perfetto; do
        trace-filter --type slice job.json | trace-fmt $format | task | expect_lines 'post;task 10000'
    done
    trace-filter --type slice --since 50us job.json | task >once
    trace-filter --type slice job.json | trace-filter --since 50us | task | diff - once
}

@test "a posted task does not count against its poster when that is clipped or pruned" {
    events 'X 1 0 100 post' 'X 1 5 20 child' 'X 2 40 20 task' 's 1 30 1' 'f 2 40 1' | trace-link -o linked
    post() { trace-filter --name post | trace-fmt --fields self; }
    trace-filter --since 20us --clip linked | post | expect_lines 75000
    trace-slice --min-dur 21us linked | post | expect_lines 100000
    trace-filter -v --name child linked | trace-filter --since 20us --clip | post | expect_lines -
}

@test "a header that stays a root takes its time only once" {
    echo '[{"ph":"X","name":"own","pid":1,"tid":1,"ts":0,"dur":50},
        {"ph":"b","name":"Source","cat":"Source","id":0,"pid":1,"tid":1,"ts":30},
        {"ph":"e","name":"Source","cat":"Source","id":0,"pid":1,"tid":1,"ts":70}]' |
        trace-link | trace-link | trace-fmt --fields name,self | expect_lines 'own 30000' 'Source 40000'
}
