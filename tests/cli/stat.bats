#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load common
load slices

nested() {
    slices 'main 0 100' 'f 10 40 1 a<int>' 'f 20 10 1 a<char>' 'g 35 5 1 b' 'f 60 30 1 a<int>'
}

@test "the table counts recursion once in outermost and total" {
    nested | trace-stat --tsv | expect_lines \
        'name count outermost total self min mean p50 p90 p99 max unfinished' \
        'main 1 1 100000 30000 100000 100000 100000 100000 100000 100000 0' \
        'f 3 2 70000 65000 10000 26667 30000 38000 39800 40000 0' \
        'g 1 1 5000 5000 5000 5000 5000 5000 5000 5000 0'
}

@test "the default table is aligned, with units and the key last" {
    nested | trace-stat -n 1 --sort count | expect_lines \
        'count  outermost   total    self     min    mean     p50     p90     p99     max  name' \
        '    3          2  70.0us  65.0us  10.0us  26.7us  30.0us  38.0us  39.8us  40.0us  f'
}

@test "--by, --name-by and --simplify decide what lies in a slice of its own key" {
    nested | trace-stat --tsv --by args.detail | cut -f 1-4 | expect_lines \
        'args.detail count outermost total' '- 1 1 100000' 'a<int> 2 2 70000' 'a<char> 1 1 10000' 'b 1 1 5000'
    nested | trace-stat --tsv --name-by args.detail --simplify --sort name | cut -f 1-4 | expect_lines \
        'name count outermost total' 'a<$> 3 2 70000' 'b 1 1 5000' 'main 1 1 100000'
    nested | trace-stat --tsv --by tid | cut -f 1-5 | expect_lines \
        'tid count outermost total self' '1 5 1 100000 100000'
}

@test "a slice that a filter removed is no ancestor" {
    nested | trace-filter --arg 'detail=a<char>' | trace-stat --tsv | cut -f 1-4 |
        expect_lines 'name count outermost total' 'f 1 1 10000'
}

@test "an unfinished slice counts for as long as it is known to have run, and a summary not at all" {
    echo '[{"ph":"B","name":"f","ts":0,"pid":1},{"ph":"X","name":"f","ts":1,"dur":2,"pid":1},
        {"ph":"X","name":"g","ts":50,"dur":1,"pid":1}]' | trace-slice -q --totals |
        trace-stat -q --tsv | cut -f 1-4,11,12 |
        expect_lines 'name count outermost total max unfinished' 'f 2 1 51000 51000 1' 'g 1 1 1000 1000 0'
}

@test "samples, and their tree, give self and total for each function" {
    printf 'main;f;f 3\nmain;g 2\nmain 1\n' >stacks.folded
    for feed in cat trace-callgraph; do
        $feed stacks.folded | trace-stat --tsv |
            expect_lines 'name count total self' 'main 6 6 1' 'f 3 3 3' 'g 2 2 2'
    done
}

@test "samples of more stacks than are summed at once all count, each key once" {
    awk 'BEGIN { for (i = 0; i < 140000; i++) print "main;f" i % 70000 ";main", 2 }' |
        trace-stat --tsv -n 2 |
        expect_lines 'name count total self' 'main 280000 280000 280000' 'f0 4 4 0'
}

@test "a tree of slices gives the sums of its trace" {
    nested | trace-stat --tsv | cut -f 1-5 >expected
    nested | trace-callgraph | trace-stat --tsv | cut -f 1-5 | expect_same cat expected
}

@test "scheduler slices and thread states are counted on request" {
    switch() {
        echo " $2-$3 [000] d..2 $1: sched_switch: prev_comm=$2 prev_pid=$3 prev_prio=120 prev_state=S" \
            "==> next_comm=$4 next_pid=$5 next_prio=120"
    }
    { switch 1.000000 a 1 b 2 && switch 1.000003 b 2 a 1 && switch 1.000005 a 1 b 2; } >sched.txt
    trace-stat --tsv --by tid sched.txt 2>notes | cut -f 1,4 | expect_lines 'tid total' '2 3000' '1 2000'
    expect_in "$(<notes)" '--type state counts them'
    trace-stat -q --tsv --type state --by tid,name sched.txt | cut -f 1,2,5 | grep -Fx $'1\tsleeping\t3000'
}

@test "saved statistics of this version are written and read whole" {
    nested | trace-stat --json | diff - "$DATA/statistics-v1.json"
    jq -S . "$DATA/statistics-v1.json" | sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' | trace-stat --json |
        diff - "$DATA/statistics-v1.json"
    sed '1i [INFO] done' "$DATA/statistics-v1.json" | trace-stat -q --json | diff - "$DATA/statistics-v1.json"
    trace-sort "$DATA/statistics-v1.json" | trace-stat --json | diff - "$DATA/statistics-v1.json"
}

@test "statistics merged from parts equal those of the whole" {
    mkdir traces saved
    for part in 1 2 3 4; do
        mapfile -t lines < <(awk -v seed=$part 'BEGIN { srand(seed); for (i = 0; i < 5 ^ seed; i++)
            printf "n%d %d %.3f %d\n", rand() ^ 3 * 9, i * 1000, rand() ^ 4 * 1000, rand() * 2 }')
        slices "${lines[@]}" >traces/$part.json
        trace-stat --json --by name,tid -o saved/$part.json traces/$part.json
    done
    trace-stat --json --by name,tid traces >whole.json
    trace-stat --json saved | diff - whole.json
    cat saved/* | trace-stat --json | diff - whole.json
    trace-stat --json --by name,tid saved/[12].json traces/[34].json | diff - whole.json
}

@test "long saved statistics lose no row, whatever their layout, and number a bad one" {
    awk 'BEGIN { for (i = 1; i <= 30000; i++) print "function" i, i }' | trace-stat --json >long.json
    for threads in 1 3; do
        trace-stat -j $threads --json long.json | cmp - long.json
        sed '9000s/, /,\n/' long.json | trace-stat -j $threads --json | cmp - long.json
        cat long.json long.json | trace-stat -j $threads --tsv -n 1 | cut -f 1,2 |
            expect_lines 'name count' 'function30000 60000'
        run -3 trace-stat -j $threads -n 0 <(sed '20001s/"count"/"other"/' long.json)
        expect_in "$output" 'row 20000 is not as trace-stat --json writes it'
        run -3 --separate-stderr trace-stat -j $threads --tsv <(sed '20001s/:/;/' long.json)
        expect_in "$stderr" ":$(($(head -n 20000 long.json | wc -c) - 1)): invalid JSON"
        [[ ${#lines[@]} == 20000 ]]
    done
}

@test "saved statistics that are newer, cut, invalid or keyed otherwise are told" {
    run -2 trace-stat <(sed 's/"version": 1/"version": 3/' "$DATA/statistics-v1.json")
    expect_in "$output" 'version 3, from a newer tracepipe'
    run -3 trace-stat <(head -c 400 "$DATA/statistics-v1.json")
    expect_in "$output" main
    run -3 trace-stat <(sed 's/\[5000,1\]/[5000,-1]/' "$DATA/statistics-v1.json")
    expect_in "$output" 'row 3 is not as'
    run -2 trace-stat --by tid "$DATA/statistics-v1.json"
    expect_in "$output" 'saved by name, and have no tid'
}

@test "a budget checks every row, and fails where there is none" {
    nested >t.json
    trace-stat --fail-if 'p99>100us' --fail-if 'count>3' t.json
    run -1 trace-stat -n 1 --fail-if 'count >= 3' t.json
    expect_in "$output" "f: count is 3, which fails 'count >= 3'"
    run -1 sh -c "trace-filter --name none t.json | trace-stat --fail-if 'p99>5ms'"
    expect_in "$output" 'no row has a p99'
}

@test "mistakes get a message that shows the right form" {
    nested >t.json
    for budget in 'p99>5' p99 'p99>fast' 'count>5ms'; do
        run -2 trace-stat --fail-if "$budget" t.json
        expect_in "$output" "'p99>5ms'"
    done
    run -2 trace-stat --by nmae t.json
    expect_in "$output" 'did you mean "name"'
    run -2 trace-stat --sort p101 t.json
    expect_in "$output" 'p0 to p100'
    run -2 trace-stat --paths --fail-if 'p99>5ms' t.json
}

@test "--busy gives the union of a key's slices, and --overlap what others cover" {
    slices 'a 0 10 1' 'b 2 3 1' 'a 20 10 1' 'io 5 20 2' 'end 39 1 3' |
        trace-stat --tsv --busy --by tid --overlap io | expect_lines \
        'tid busy idle gaps busy% overlap overlap% concurrency' '1 20000 20000 10000 50.00 10000 50.00 0.57' \
        '2 20000 20000 0 50.00 0 0.00 0.50' '3 1000 39000 0 2.50 0 0.00 0.03'
}

@test "an async slice keeps no thread busy" {
    echo '[{"ph":"b","name":"a","id":1,"ts":0,"pid":1},{"ph":"X","name":"x","ts":1,"dur":2,"pid":1},
        {"ph":"e","name":"a","id":1,"ts":9,"pid":1}]' >t.json
    trace-stat --tsv --busy --by tid t.json | cut -f 1-3 | expect_lines 'tid busy idle' '1 2000 7000'
    trace-stat --tsv --busy t.json | cut -f 1-3 | expect_lines 'name busy idle' 'a 9000 0' 'x 2000 7000'
}

@test "--histogram has a row for each power of two" {
    nested | trace-stat --histogram --sort count -n 1 | expect_lines \
        '  from   below  count  histogram                       name' \
        '8.19us  16.4us      1  ##############################  f' \
        '16.4us  32.8us      1  ##############################  f' \
        '32.8us  65.5us      1  ##############################  f'
}

@test "--info describes the trace" {
    nested | trace-stat --info --tsv | expect_lines 'property value' 'duration 100000' 'first_ns 0' \
        'last_ns 100000' 'inputs 1' 'processes 1' 'threads 1' 'names 3' 'levels 3' 'slice 5'
}

# Each argument is "MICROSECOND TYPE TAG IMPORTANT".
latency_lines() {
    printf '%s\n' "$@" | awk '{ printf "{\"t\": 7.%06d000, \"thd\": \"0\", \"type\": \"%s\", \"tag\": \"%s\", ", $1, $2, $3
        printf "\"file\": \"src/%s.c\", \"line\": 5, \"imp\": %d}\n", $3, $4 }'
}

@test "--paths times each step from and to its root, its parent and the important steps" {
    latency_lines '0 { call' '1 { send' '3 . wrote 1' '6 } send' '10 { wait' '15 } wait 1' '21 } call' \
        '30 . stray' '40 { other' '41 } other' >lines.txt
    trace-stat --paths --tsv lines.txt | cut -f 1-7,10,13,16,19,22,25 | expect_lines \
        'path count depth name loc imp from_imp_p50 from_root_p50 from_parent_p50 dur_p50 to_parent_p50 to_root_p50 to_imp_p50' \
        '1 1 0 call call.c:5 0 0 0 - 21000 - 0 -18000' \
        '1 1 1 send send.c:5 0 1000 1000 1000 5000 15000 15000 -3000' \
        '1 1 2 wrote wrote.c:5 1 3000 3000 2000 - 3000 18000 7000' \
        '1 1 1 wait wait.c:5 1 7000 10000 10000 5000 6000 6000 6000' \
        '2 1 0 other other.c:5 0 0 0 - 1000 - 0 0'
}

@test "--paths groups by shape, below any depth that a filter leaves" {
    slices 'main 0 99' 'r 0 10' 'x 0 4' 'r 10 20' 'x 12 8' 'r 40 5' >t.json
    trace-filter --subtree r t.json | trace-stat --paths --tsv | cut -f 1-4,16-18 | expect_lines \
        'path count depth name dur_p50 dur_p90 dur_p99' '1 2 0 r 15000 19000 19900' \
        '1 2 1 x 6000 7600 7960' '2 1 0 r 5000 5000 5000'
}

@test "--paths keeps the order of steps that happen at one time" {
    latency_lines '0 { a' '0 . m1' '0 { b' '0 . m2' '0 } b' '0 . m3' '0 { c' '1 . m4' '1 } c' '1 . m5' '1 } a' |
        trace-stat --paths --tsv | cut -f 3,4 |
        expect_lines 'depth name' '0 a' '1 m1' '1 b' '2 m2' '1 m3' '1 c' '2 m4' '1 m5'
}

@test "names stay text in every form" {
    slices '=1+1|<b>*\u001b[2J,x_y 0 1' >t.json
    trace-stat --tsv t.json | cut -f 1 | expect_lines name '=1+1|<b>*\x1b[2J,x_y'
    expect_in "$(trace-stat --csv t.json)" "\"'=1+1|"
    expect_in "$(trace-stat --markdown t.json)" '| =1+1\|&lt;b&gt;\*\\x1b\[2J,x_y | 1 |'
    [[ $(trace-stat --json t.json | jq -r '.rows[0].name') == $'=1+1|<b>*\e[2J,x_y' ]]
}

@test "a table fits a terminal, and is never cut in a pipe" {
    name=$(printf 'é%.0s' {1..300})
    slices "$name 0 1" >t.json
    expect_in "$(trace-stat t.json)" "$name"
    script -qec 'stty cols 100; trace-stat t.json' /dev/null </dev/null | tr -d '\r' >shown
    [[ $(tail -n 1 shown | jq -R length) == 100 ]]
    grep -q 'é…$' shown
}

@test "an argument that no event has is told" {
    run -0 --separate-stderr trace-stat --by args.file,args.fiel "$DATA/jobs.json"
    [ "$stderr" = 'trace-stat: no event has args.fiel; trace-fmt --fields name,args shows what they have' ]
}
