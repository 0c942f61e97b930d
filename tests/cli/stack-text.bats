#!/usr/bin/env bats
# perf script text and folded stacks.
load common
load samples

# Prints a line of a call chain for each argument, as perf indents it.
chain() {
    printf '\t            1a2b %s\n' "$@"
    echo
}

two_samples() {
    echo 'app 7 1.000001: 500 cycles: '
    chain 'work+0x10 (/bin/app)' 'main+0x4 (/bin/app)'
    echo 'app 7 1.000002: 500 cycles: '
    chain 'main+0x8 (/bin/app)'
}

@test "each layout of the header gives its fields" {
    while IFS='|' read -r header fields; do
        { echo "$header" && chain 'f (/bin/a)'; } |
            trace-fmt --fields thread,pid,tid,cpu,ts,self,cat,name | expect_lines "$fields f"
    done <<'END'
app  12   3.000004:      500 cpu-clock:ppp: |app -1 12 - 3000004000 500 cpu-clock:ppp
app 11/12 [002] 3.000000005: cycles: |app 11 12 2 3000000005 - cycles
pool 2 of 3  12 [001]   3.5:  500 cpu/cycles/u: |pool 2 of 3 -1 12 1 3500000000 500 cpu/cycles/u
a 1 [5]:  12 [000]  3.5: 500 cycles: |a 1 [5]: -1 12 0 3500000000 500 cycles
v 1.5: x  12   3.5: 500 cycles: |v 1.5: x -1 12 - 3500000000 500 cycles
4096    12 U      3.5: 500 cycles: |4096 -1 12 - 3500000000 500 cycles
:-1    -1 [003] 3.5: 500 cycles: |:-1 -1 -1 3 3500000000 500 cycles
pool 2    12 cycles: |pool 2 -1 12 - 0 - cycles
app    12        500 cycles: |app -1 12 - 0 500 cycles
app    12   3.5:        500 |app -1 12 - 3500000000 500 -
pool 2    12 |pool 2 -1 12 - 0 - -
app |app -1 -1 - 0 - -
|- -1 -1 - 0 - -
END
}

@test "headers that are alike keep their own times, periods and events" {
    for header in '7 1.000001: 500 cycles:' '7 1.000002: 500 cycles:' '7 1.000003: 600 cycles:' \
        '7 1.000004: faults:' '8 1.000005: faults:' '7 1.000006007: faults:' '7 1.00001: faults:' \
        '7 2.000001: faults:'; do
        echo "application $header "
        chain 'f (/bin/a)'
    done >in
    trace-fmt --fields tid,ts,self,cat in | expect_lines '7 1000001000 500 cycles' \
        '7 1000002000 500 cycles' '7 1000003000 600 cycles' '7 1000004000 - faults' \
        '8 1000005000 - faults' '7 1000006007 - faults' '7 1000010000 - faults' \
        '7 2000001000 - faults'
}

@test "a line that is no frame does not become one by ending as an earlier frame does" {
    {
        echo 'app 7 1.000001: 500 cycles: '
        printf '\t%16s work (/bin/app)\n' 1a2b 1x2b '1a 2b' 1A2B
        printf ' work (/bin/app)\n'
        chain 'main (/bin/app)'
    } >in
    run -3 trace-fmt --fields stack -o out in
    expect_in "$output" 'in:3: '
    expect_lines 'main;work;2b work;work' <out
}

@test "a frame's symbol is kept whole, and an unknown one is its library" {
    while IFS='|' read -r frame name; do
        { echo 'app 7 1.5: cycles: ' && chain "$frame"; } | trace-fmt --fields name |
            expect_lines "$name"
    done <<'END'
A::operator()(int) const+0x1f (/opt/my app (x86)/a)|A::operator()(int) const
(anonymous namespace)::f (/bin/a (deleted))|(anonymous namespace)::f
pkg.(*T).run|pkg.(*T).run
f(int)|f(int)
RegExp:[a-c]+ (/tmp/perf-7.map)|RegExp:[a-c]+
f+0x3 (inlined)|f
[unknown] (/lib/lib x.so.1)|[lib x.so.1]
[unknown] ([vdso])|[vdso]
[unknown] ([unknown])|[unknown]
END
}

@test "samples without chains, with empty chains and with source lines" {
    stacks <<'END' | expect_lines 'dd;[libc.so] 1' 'face;draw 1'
              dd    12   1.000001:     500 cycles:      7f0000001000 [unknown] (/lib/libc.so)
            face    13   1.000002:     500 cycles:            401000 draw+0x4 (/bin/face)
END
    printf 'a 7 1.5: cycles: \n\nb 7 1.6: cycles: \n\t  1a f (/b)\n  b.c:7\n\t  2a g (/b)\n  b.c:9\n' |
        stacks | expect_lines 'a 1' 'b;g;f 1'
}

@test "text as people save it gives the same stacks" {
    two_samples >clean
    stacks clean | expect_lines 'app;main 1' 'app;main;work 1'
    for change in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/\t/        /' 's/ $//' '/^$/d' \
        '1i# ========\n# cmdline : perf record -g' '1i[ perf record: Woken up 1 times ]'; do
        sed "$change" clean | stacks | expect_lines 'app;main 1' 'app;main;work 1'
    done
    head -c -2 clean | stacks | expect_lines 'app;main 1' 'app;main;work 1'
}

@test "an unreadable line is counted and its place told, in any chunk" {
    { yes "$(two_samples)" || true; } | head -n 60000 | sed '59000i what is this' >perf.txt
    run -3 --separate-stderr stacks perf.txt
    expect_lines 'app;main 10000' 'app;main;work 10000' <<<"$output"
    # shellcheck disable=SC2154
    expect_in "$stderr" 'perf.txt:59000: '
}

@test "text that ends within a frame loses that sample alone" {
    two_samples | head -c -10 >perf.txt
    run -3 --separate-stderr stacks perf.txt
    [[ $output == 'app;main;work 1' ]]
    expect_in "$stderr" 'ends within a call chain'
}

@test "perf's other records are no samples, and its losses are told" {
    run -0 --separate-stderr stacks <<END
app 7 0.9: PERF_RECORD_COMM exec: app:7/7
app 7 0.9: PERF_RECORD_COMM: app:7/7
PERF_RECORD_FINISHED_ROUND
$(two_samples)
app 7 1.1: PERF_RECORD_LOST lost 49
END
    expect_lines 'app;main 1' 'app;main;work 1' <<<"$output"
    expect_in "$stderr" '49 samples were lost'
}

@test "switch records and tracepoints become slices" {
    fields_of sched ts,dur,tid,cpu,name <<'END' | expect_lines '10 20 8 1 app'
app 7/8 [001] 0.000000010: PERF_RECORD_SWITCH IN
app 7/8 [001] 0.000000030: PERF_RECORD_SWITCH OUT preempt
END
    local switch='sched:sched_switch: prev_comm=%s prev_pid=%s prev_prio=120 prev_state=S ==> next_comm=%s next_pid=%s next_prio=120'
    # shellcheck disable=SC2059
    printf "%s [001] 0.0000000%s: $switch\n" 'swapper 0' 10 swapper/1 0 app 8 'app 8' 30 app 8 swapper/1 0 |
        fields_of sched ts,dur,tid,cpu,name | expect_lines '10 20 8 1 app'
}

@test "folded stacks add up, and keep their own roots" {
    printf '# made by hand\r\na;b 2\r\n\r\nx y;pool 2 3\r\n#1;b 1\r\na;b\t5.0' | stacks |
        expect_lines '#1;b 1' 'a;b 7' 'x y;pool 2 3'
}

@test "folded stacks read back whole, also with roots that look like comments" {
    jq -n '["#12", "# 12", "#", "//app:main", "// x" | {ph: "X", name: ., tid: ., ts: 0, dur: 5}]' |
        trace-callgraph --root none | trace-fmt --folded >out
    [ "$(wc -l <out)" = 5 ]
    { echo '# threads: 4' && echo '#no count' && cat out; } | trace-fmt --strict --folded | diff out -
}

@test "a folded line without a count is told, as is a rounded one" {
    run -3 --separate-stderr stacks <<<$'a;b 2\na;c\na;d -1\na;e 1.6'
    expect_lines 'a;b 2' 'a;e 2' <<<"$output"
    expect_in "$stderr" ':2: skipped this line'
    expect_in "$stderr" ':3: skipped this line'
    expect_in "$stderr" 'rounded'
}

@test "lines that end in CR alone are told, not read as one" {
    run -3 stacks < <(two_samples | tr '\n' '\r')
    expect_in "$output" 'CR alone'
    run -3 stacks < <(printf 'a;b 1\ra;c 2\r')
    expect_in "$output" 'CR alone'
}

@test "prose is not taken for stacks" {
    run -2 stacks <<<$'Chapter 1\nIt was a dark night.\n\tadd the flour\nNote: mix well\n'
    expect_in "$output" 'unrecognised'
}

@test "a stack past the limit is refused" {
    run -2 stacks < <(seq -s ';' 70000 | sed 's/$/ 1/;1i a;b 1')
    expect_in "$output" 'deeper than the limit'
    run -2 stacks < <(echo 'app 7 1.5: cycles: ' && seq -f $'\t%g f (/a)' 70000)
    expect_in "$output" 'deeper than the limit'
}

@test "a clock's samples are times only if they state their period" {
    sample() {
        echo "app 7 1.000001: $1 cpu-clock: " && chain 'work (/bin/app)'
    }
    sample 250000 | trace-fmt --tree | matches '250us.*work'
    sample 250000 | trace-stat | matches '250us.*work'
    sample '' | trace-fmt --tree | matches '% *1 *work'
    sample '' | trace-stat | matches -E '^ *1 +1 +1 .*work'
}

@test "--event prefers the event of just that name, in trees and statistics alike" {
    for event in cycles:k cycles cycles:k; do
        echo "app 7 1.000001: 5 $event: " && chain "in_$event (/bin/app)"
    done >events.txt
    trace-callgraph -q --event cycles events.txt | trace-fmt --folded | expect_lines 'app;in_cycles 5'
    trace-stat -q --tsv --event cycles events.txt | tail -n +2 | expect_lines 'in_cycles 1 5 5'
}

@test "a sample's header is not read again once its chunk is gone" {
    {
        printf 'app 7 1.000001: 1 cpu-clock: 51a0 first+0x1 (/bin/app)\n'
        printf 'app 7 1.000002: 1 cpu-clock: \n\t51a0 second+0x1 (/bin/app)\n\n'
        printf 'app 7 1.000003: 1 cpu-clock: \n\t51a0 %s+0x1 (/bin/app)\n\n' "$(head -c 3000000 /dev/zero | tr '\0' x)"
    } >perf.txt
    trace-callgraph -j 1 perf.txt | trace-fmt --folded | sed 's/xx*/x/' |
        expect_lines 'app;first 1' 'app;second 1' 'app;x 1'
}

@test "a folded line shares only whole frames with the line before" {
    printf '%s 1\n' 'a;bc;d' 'a;b;d' 'a;b' 'a;b;' 'a;b;;e' 'a;bc' 'ab;c' |
        trace-fmt --raw --fields stack |
        expect_lines 'a;bc;d' 'a;b;d' 'a;b' 'a;b' 'a;b;[unnamed];e' 'a;bc' 'ab;c'
}
