#!/usr/bin/env bats
# The documents are true to the tools: their commands run, and their options exist.
load common

# A build, a program and a recording, as the documents suppose a reader has them.
make_real_traces() {
    mkdir build v1 v2
    echo 'template <class T> T twice(T x) { return x + x; }' >twice.h
    printf '#include "twice.h"\nint use() { return twice(1); }\n' >use.cpp
    clang++ -ftime-trace -ftime-trace-granularity=0 -c use.cpp -o build/use.o
    printf '# ninja log v5\n0\t9\t1\tuse.o\t1\n' >build/.ninja_log
    # shellcheck disable=SC2086 # SANITIZE is a list of options.
    ${CC:-cc} $SANITIZE -pthread -I"$ROOT/libtrace/include" -o server \
        "$ROOT/examples/client-server.c" -L"$TRACEPIPE_BUILD" -ltracepipe
    for copy in v1/server v2/server build.sh; do cp server "$copy"; done
    trace-record -o run.trace -- ./server >/dev/null
    printf 'comm 1 5 5 server\nsample 2 5 5 1000 2000\nround\n' |
        "$TRACEPIPE_BUILD/tests/generate-perf-data" >perf.data
}

# One trace with something for every example to find, under each name that they use.
make_sample_traces() {
    local name
    jq -n '[[1, 1, "python", "step", 0, 3000000], [1, 1, "cpu_op", "load", 4000, 5000],
        [1, 1, "user_annotation", "ProfilerStep#2", 3000, 7000], [1, 1, "user_annotation", "ProfilerStep#3", 10000, 7000],
        [1, 1, "cuda_runtime", "cudaLaunchKernel", 4100, 100, 1], [0, 7, "kernel", "copy_rows", 4300, 500, 1],
        [1, 1, "cuda_runtime", "cudaLaunchKernel", 10100, 100, 2], [0, 7, "kernel", "copy_rows", 10300, 600, 2],
        [0, 7, "kernel", "gemm", 0, 4000], [0, 8, "kernel", "ncclAllReduce", 9000, 1000],
        [1, 1, "v8", "MajorGC", 2000000, 9000], [1, 2, "v8", "Scavenge", 2001000, 1000]
        | {ph: "X", pid: .[0], tid: .[1], cat: .[2], name: .[3], ts: .[4], dur: .[5], args: {correlation: .[6]}}]
        + [{ph: "M", pid: 1, tid: 2, name: "thread_name", args: {name: "Worker 1"}}]' >trace.json
    mkdir baseline candidate days fleet trees old new spans
    for name in {a,after,b,before,big,chrome,huge,node,rank0,rank1,raw,t,torch}.json {huge,monday}.trace \
        {baseline,candidate}/1.json trace.pftrace; do
        cp trace.json "$name"
    done
    echo '[{"ph": "X", "name": "InstantiateClass", "ts": 0, "dur": 20000}]' >build/slow.json
    "$TRACEPIPE_BUILD/tests/generate-spans" otlp 100 >spans/shop.jsonl
    gzip -k raw.json huge.json
    for name in old.data new.data node.trace; do cp perf.data $name; done
    trace-callgraph -o host-1.tree perf.data
    for name in sched.txt sched.trace; do cp "$DATA/handoff.ftrace" $name; done
    echo 'select count(*) from slice' >report.sql
}

# Prints each command that holds a tool on one line.
join_commands() {
    awk '{ sub(/^ +/, ""); command = command $0 " " }
        sub(/\\ $/, "", command) || /\|$/ { next }
        gsub(/"/, "&", command) % 2 || gsub(/\047/, "&", command) % 2 { next }
        command ~ /^(cat .*\| )?(trace-[a-z]+|examples\/[-a-z]+\.sh) / && command !~ /^trace-cmd/ { print command }
        { command = "" }'
}

page_commands() {
    sed -n "/^\.Sh $2/,/^\.Sh [A-Z]/{ /^\.Bd/,/^\.Ed/{ /^\./!p }; s/^\.Dl //p }" "$1" |
        sed "s/\\\\(aq/'/g; s/\\\\e/\\\\/g" | join_commands
}

# Each command must have a result, and no complaint about its selection. A gate may fail on noise.
run_commands() {
    local command status count=0
    while read -r command; do
        # Sampling needs a kernel that allows it, and has tests of its own.
        [[ $command != *--sample* ]] || continue
        # The server's requests take 5 ms only by chance.
        command=${command/--min-dur 5ms --context/--min-dur 5us --context}
        # The generated requests are quicker than those that the README shows.
        command=${command/--min-dur 100ms --descendants/--min-dur 10ms --descendants}
        status=0
        run=1 bash -e -o pipefail -c "$command" </dev/null >out 2>told || status=$?
        [[ ! $command =~ --fail-|ci-gate || $status -ne 1 ]] || status=0
        if [ $status -ne 0 ] || grep -Ei 'nothing|no (event|slice)|match' told ||
            [[ ! -s out && ! $command =~ \ (-o|--db|\>)\ |awk|ci-gate ]]; then
            printf 'status %s: %s\n%s\n' $status "$command" "$(<told)"
            return 1
        fi
        cat out >>outputs
        count=$((count + 1))
    done
    [ $count -ge "$1" ]
}

make_traces() {
    make_real_traces
    make_sample_traces
}

@test "the commands of the README run" {
    make_traces
    ln -s "$ROOT/examples" .
    sed '/^    ## /,/^$/d' "$ROOT/README.md" | sed -n 's/^    \$ //p; /^        trace-/p' | join_commands | run_commands 8
    grep -q '^| whole run |' summary.md
    # Each table that it shows has the columns that its command prints.
    grep -E '^ +(count|self) ' "$ROOT/README.md" | xargs -L 1 >headings
    [ "$(wc -l <headings)" -eq 4 ]
    sed 's/^ *//' outputs | tr -s ' ' | grep -Fxf headings | sort -u | expect_same sort -u headings
    # The report that it shows has the lines that the tool prints, but for its figures.
    sed -n '/^    ## /,/^$/s/^    //p' "$ROOT/README.md" | grep -E '^(##|\$|    trace-|count )' | tr -s ' ' >shown
    trace-report -n 3 build/ | tr -s ' ' | grep -Fxf shown | sort -u | expect_same sort -u shown
}

@test "the commands of the cookbook run" {
    make_traces
    page_commands "$ROOT/man/tracepipe-cookbook.7" DESCRIPTION | run_commands 30
}

@test "the examples of each tool's page and --help run" {
    make_traces
    for page in "$ROOT"/man/*.1; do
        tool=$(basename "$page" .1)
        page_commands "$page" EXAMPLES | run_commands 2
        "$tool" --help | sed '1,/^Examples:/d' | join_commands | run_commands 2
    done
}

# The options that a page describes: in ".It Fl o , -output Ar file", -o and --output.
page_options() {
    sed -n 's/^\.It Fl /Fl /p' "$@" | grep -Eo '(Fl|,) (-[a-z][a-z-]*|[a-zA-Z])\b' | sed 's/.* /-/' | sort -u
}

@test "--help and the manual name the same options" {
    for tool in "$TRACEPIPE_BUILD"/bin/*; do
        pages=("$ROOT/man/${tool##*/}.1")
        [[ $tool == */trace-record ]] || pages+=("$ROOT/man/tracepipe.7")
        echo "$tool"
        "$tool" --help | grep -Eo '^  (-., |    )--[a-z-]+' | grep -Eo -- '-[-a-zA-Z]+' | sort |
            expect_same page_options "${pages[@]}"
    done
}

@test "the README and tracepipe(7) list every tool, and the documents name files that exist" {
    for tool in "$TRACEPIPE_BUILD"/bin/*; do
        grep -q "^| \`${tool##*/}\` |" "$ROOT/README.md"
        grep -q "^\.It Xr ${tool##*/} 1 " "$ROOT/man/tracepipe.7"
    done
    cd "$ROOT"
    grep -Eho '\b(examples|man)/[a-z][-a-z0-9./]*[a-z0-9]' README.md man/* | xargs ls -d
}

@test "the demo ends with a report and its pages" {
    # It works beside the tools that it finds, so it gets a copy of their folder.
    mkdir bin
    ln -s "$TRACEPIPE_BUILD"/bin/* bin
    ln -s "$TRACEPIPE_BUILD/libtracepipe.a" .
    PATH=$PWD/bin:$PATH CC="${CC:-cc} $SANITIZE" "$ROOT/examples/demo.sh" >shown
    grep -Eq '^ +200 .* count primes$' shown
    grep -qx '## The longest slices' shown
    grep -Eq '^ +4999 +4999 .* merge$' shown
    grep -q sort_words demo/flame.html
    [ -s demo/timeline.html ]
    json_verify -q <demo/server.json
}
