#!/usr/bin/env bats
# The verdicts of trace-diff --fail-over and trace-stat --fail-if.
# shellcheck disable=SC2154 # bats sets stderr
load common
load slices

# requests COUNT MICROSECONDS: that many requests in a row, in a main that runs for an hour.
requests() {
    local lines
    mapfile -t lines < <(awk -v n="$1" -v us="$2" 'BEGIN { while (n--) print "request", n * 2 * us, us }')
    slices 'main 0 3600000000' "${lines[@]}"
}

# runs DIRECTORY MICROSECONDS...: a run of one step for each duration.
runs() {
    local directory=$1 number=0 duration
    shift
    rm -rf "$directory"
    mkdir "$directory"
    for duration; do
        number=$((number + 1))
        slices "step 0 $duration" >"$directory/$number.json"
    done
}

# verdict 'OLD DURATIONS' 'NEW DURATIONS'
verdict() {
    # shellcheck disable=SC2086 # each is a list
    runs old $1 && runs new $2
    { trace-diff --runs --fail-over 10% --tsv old new 2>/dev/null || [ $? = 1 ]; } | awk 'NR == 2 { print $7 }'
}

# recorded DURATION CPU [ARGUMENTS]: the slice of a command.
recorded() {
    echo "[{\"ph\":\"X\",\"cat\":\"command\",\"name\":\"job\",\"pid\":1,\"ts\":0,\"dur\":$1,\"tdur\":$2,
        \"args\":{${3:-\"exit\":0}}}]"
}

@test "the least change suits a metric of single calls" {
    requests 100 1000 >old.json
    requests 100 5000 >new.json
    for metric in min mean p50 p99.9 max; do
        run -1 trace-diff --metric $metric --fail-over 10% old.json new.json
        expect_in "$output" "request: $metric grew +400.0%"
    done
    trace-diff --metric p99 --fail-over 10% --min-delta 4ms old.json new.json
    # One tick of the clock is no change, unless all the calls make much of it.
    slices 'main 0 1000' 'tick 0 1' >old.json
    slices 'main 0 1000' 'tick 0 2' >new.json
    trace-diff --metric p99 --fail-over 10% old.json new.json
    run -1 trace-diff --metric p99 --fail-over 10% <(slices 'tick 0 0.2') <(slices 'tick 0 0.3')
}

@test "one odd run, fast or slow, on either side, decides no verdict" {
    for odd in 1 102 150 202 900; do
        [[ $(verdict "100 101 102 103 $odd" '200 201 202 203 204') == FAIL ]]
        [[ $(verdict '100 101 102 103 104' "200 201 202 203 $odd") == FAIL ]]
        [[ $(verdict "100 101 102 103 $odd" '100 101 102 103 104') == ok ]]
        [[ $(verdict '100 101 102 103 104' "100 101 102 103 $odd") == ok ]]
    done
    [[ $(verdict '100 101 102 103 900' '200 201 202 203 1') == FAIL ]]
    [[ $(verdict '100 101 102' '200 201 1') == FAIL ]]
}

@test "a change that noise could explain is unsure, and fails only under --strict" {
    [[ $(verdict '100 101 102' '200 201 102') == unsure ]]
    [[ $(verdict '100 101 102 103 200' '200 201 202 203 100') == unsure ]]
    [[ $(verdict '100 110 120 150 160' '105 115 140 155 170') == unsure ]]
    run -0 --separate-stderr trace-diff --runs --fail-over 10% --tsv old new
    [[ $stderr == 'trace-diff: step: total grew +16.7%, from 120us to 140us; unsure, as noise could explain that' ]]
    cut -f 7- <<<"$output" | expect_lines 'gate old_spread new_spread' 'unsure 50000 50000'
    run -1 trace-diff --runs --fail-over 10% --strict old new
}

@test "five runs a side that do not overlap are never unsure, and more runs may overlap" {
    [[ $(verdict '100 200 300 400 500' '501 600 700 800 900') == FAIL ]]
    [[ $(verdict "$(seq 100 10 190)" "$(seq 150 10 240)") == FAIL ]]
    [[ $(verdict "$(seq 100 10 190)" "$(seq 120 10 210)") == unsure ]]
}

@test "with several runs, only a change beyond the noise is called growing or shrinking" {
    runs old 100 110 120 150 160
    runs new 105 115 118 155 170
    trace-diff --runs --tsv old new | cut -f 4,6 | expect_lines 'delta status' '-2000 noise'
    runs new 90 91 92 93 94
    trace-diff --runs --tsv old new | cut -f 4,6 | expect_lines 'delta status' '-28000 shrank'
}

@test "a key that one run of five has is not new" {
    runs old 100 100 100 100 100
    runs new 100 100 100 100 100
    slices 'step 0 100' 'pause 100 50' >new/3.json
    trace-diff --runs --fail-over 10% --strict old new
    trace-diff --runs --fail-over 10% --strict --metric max old new
}

@test "a handful of samples is no evidence" {
    printf 'main;a 1\nmain 20\n' >old.folded
    printf 'main;a 3\nmain 18\n' >new.folded
    trace-diff --fail-over 10% --tsv -n 1 old.folded new.folded | cut -f 1,7 | expect_lines 'name gate' 'a unsure'
    run -1 trace-diff --fail-over 10% <(echo 'a 100') <(echo 'a 140')
    run -0 trace-diff --fail-over 10% <(echo 'a 100') <(echo 'a 130')
}

@test "runs whose commands ended differently are not compared, saved ones neither" {
    mkdir old new
    for run in 1 2 3; do
        recorded 100 90 | tee old/$run.json >new/$run.json
    done
    recorded 1 1 '"exit":139,"signal":11' >new/2.json
    run -2 trace-diff --runs --fail-over 10% old new
    expect_in "$output" 'in new/2.json 1 command exited with status 139, but in old/1.json no command failed'
    trace-stat --json new/2.json | trace-stat --json -o crashed.json
    run -2 trace-diff old/1.json crashed.json
    trace-diff --fail-over 10% new/2.json crashed.json
    run -2 trace-diff old/1.json <(recorded 1 1 | sed 's/"X"/"B"/')
    expect_in "$output" '1 command never ended'
    trace-record -o true.trace -- true
    run -1 trace-record -o false.trace -- false
    run -2 trace-diff --name-by cat true.trace false.trace
    expect_in "$output" '1 command exited with status 1,'
    trace-record -o late.trace -- sh -c 'trace-record --name step -- true; exit 7' || true
    run -2 trace-diff true.trace <(trace-filter --name step late.trace | trace-fmt --json)
    expect_in "$output" '1 command exited with status 7,'
}

@test "cpu is the CPU time of the outermost slices that state one" {
    echo '[{"ph":"X","name":"f","pid":1,"ts":0,"dur":10,"tdur":6},{"ph":"X","name":"f","pid":1,"ts":1,"dur":4,"tdur":3},
        {"ph":"X","name":"f","pid":1,"ts":20,"dur":2,"tdur":1},{"ph":"X","name":"g","pid":1,"ts":30,"dur":1}]' >t.json
    trace-stat --columns cpu,count --tsv t.json | expect_lines 'name cpu count' 'f 7000 3' 'g - 1'
    trace-stat --json t.json | trace-stat --columns cpu --tsv | expect_lines 'name cpu' 'f 7000' 'g -'
    # The program sleeps most of the time, and its work doubles.
    recorded 1000000 1000 >old.json
    recorded 1001000 2000 >new.json
    trace-diff --fail-over 10% old.json new.json
    run -1 trace-diff --metric cpu --fail-over 10% old.json new.json
    run -2 trace-diff --metric cpu old.json <(slices 'job 0 5')
    expect_in "$output" 'no slice in it states a CPU time'
}

@test "the gate does not pass runs whose time went into recording" {
    local stated='{traceEvents: ., tracepipe_overhead: {events: 1, cost_ns: 800000, total_ns: (.[0].tdur * 1000)}}'
    recorded 1000 1000 | jq "$stated" >old.json
    recorded 1060 1060 | jq "$stated" >new.json
    run -2 trace-diff --fail-over 10% old.json new.json
    expect_in "$output" 'cannot judge: recording events took 80 % of the CPU time'
    run -2 trace-diff --fail-over 10% <(trace-stat --json old.json) <(trace-stat --json new.json)
    run -1 trace-diff --fail-over 5% old.json new.json
    trace-diff --fail-over 10% --metric count old.json new.json
    trace-diff old.json new.json
}

@test "a wait for the recorder gets no verdict" {
    slices 'main 0 100' >old.json
    slices 'main 0 105' 'wait 10 5' | sed 's/"wait"/"[ring wait]"/' >new.json
    trace-diff --fail-over 10% --tsv old.json new.json | cut -f 1,7 | expect_lines 'name gate' '[ring wait] -' 'main ok'
}

@test "a request that hangs is over its budget" {
    echo '[{"ph":"X","name":"request","pid":1,"ts":0,"dur":100},{"ph":"B","name":"request","pid":1,"ts":1000},
        {"ph":"i","name":"now","pid":1,"ts":99001000}]' >hung.json
    run -1 trace-stat --fail-if 'max>5ms' hung.json
    expect_in "$output" 'request: max is 99.0s'
    run -1 trace-stat --fail-if 'p99>5ms' <(trace-stat --json hung.json)
}

@test "statistics saved with -n are not whole" {
    slices 'big 0 100' 'small 100 10' >t.json
    trace-stat --json -n 1 -o cut.json t.json
    run -3 trace-diff --fail-over 10% cut.json cut.json
    expect_in "$output" 'cut.json: these statistics were saved with -n'
    run -3 trace-stat --fail-if 'max>1s' cut.json
    trace-stat --json -n 2 t.json | trace-diff --fail-over 10% t.json -
}

@test "a total that joined rows make unknowable is absent, and no gate passes on it" {
    slices 'f 0 10 1 A' 'f 1 8 1 B' 'g 20 1 1 A' 'g 30 2 1 B' 'h 40 9' 'g 41 1 1 A' >t.json
    trace-stat --json --by name,args.detail -o saved.json t.json
    trace-stat --by name --columns count,total,self --tsv saved.json |
        expect_lines 'name count total self' 'h 1 9000 8000' 'g 3 4000 4000' 'f 2 - 10000'
    trace-stat --by name --json saved.json | trace-stat --columns total --tsv | grep -Fx $'f\t-'
    run -2 trace-stat --by name --fail-if 'total>1s' saved.json
    expect_in "$output" 'the total of "f" is not known'
    run -2 trace-diff --by name --fail-over 10% saved.json saved.json
    trace-diff --by name --metric self --fail-over 10% saved.json t.json
    trace-stat --json t.json | trace-stat --rename '[gh]=x' --columns total --tsv |
        expect_lines 'name total' 'f 10000' 'x -'
    echo 'a;b 3' | trace-stat --json | trace-stat --rename '.=x' --tsv | expect_lines 'name count total self' 'x - - 3'
}

@test "saved rows of different threads or inputs still add up" {
    slices 'f 0 10 1' 'g 1 2 1' 'f 0 20 2' 'g 1 2 2' | trace-stat --json --by name,tid -o saved.json
    cat saved.json saved.json | trace-stat --by name --columns total --tsv | expect_lines 'name total' 'f 60000' 'g 8000'
}

@test "the CI job records more runs while it is unsure, and stops at a failing command" {
    mkdir bin
    # This recorder plays back the durations of a list.
    cat >bin/trace-record <<'SCRIPT'
#!/bin/sh
echo "[{\"ph\":\"X\",\"name\":\"step\",\"pid\":1,\"ts\":0,\"dur\":$(sed -n "$(basename "$4" .trace)p" "$8")}]" >"$4"
echo >>recorded
SCRIPT
    chmod +x bin/trace-record
    printf '%s\n' 100 110 120 150 160 100 100 100 100 100 >old
    printf '%s\n' 105 115 140 155 170 200 200 200 200 200 >new
    PATH=$PWD/bin:$PATH run -1 "$ROOT/examples/ci-gate.sh" old new summary.md
    [[ $(wc -l <recorded) == 20 ]]
    PATH=$PWD/bin:$PATH MAX_RUNS=5 "$ROOT/examples/ci-gate.sh" old new summary.md
    grep -q '5 runs of each command were too noisy to tell' summary.md
    run -2 "$ROOT/examples/ci-gate.sh" true 'exit 1' summary.md
    expect_in "$output" 'run 1 of the new command failed'
}
