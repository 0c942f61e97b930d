#!/usr/bin/env bats
# The timeline, in headless Chromium. Any console message or request fails a test.
load common

browse() {
    timeout 300 node "$BATS_TEST_DIRNAME/browser/timeline.js" "$@"
}

# Writes a trace of so many jobs in a row. Each takes 900 ns, and has two steps that call each other.
write_jobs() {
    awk -v jobs="$1" 'function slice(name, ts, dur) {
            printf "{\"ph\":\"X\",\"pid\":1,\"name\":\"%s\",\"ts\":%.3f,\"dur\":%.3f},\n", name, ts / 1000, dur / 1000
        }
        BEGIN {
            srand(1)
            print "["
            slice("main", 0, jobs * 1000)
            for (i = 0; i < jobs; i++) {
                slice("job", i * 1000, 900)
                slice("step" int(rand() * 3), i * 1000 + 100, 500 + int(rand() * 200))
                slice(i % 10000 == 5000 ? "needle" : "step" int(rand() * 3), i * 1000 + 200, 1 + int(rand() * 300))
            }
            print "{\"ph\":\"M\",\"pid\":1,\"name\":\"thread_name\",\"args\":{\"name\":\"worker\"}}]"
        }' >jobs.json
}

@test "the page shows, selects and links slices at epoch times, by mouse, touch and keyboard" {
    cat >app.json <<'END'
[{"ph":"M","pid":1,"name":"process_name","args":{"name":"app"}},
{"ph":"M","pid":1,"tid":2,"name":"thread_name","args":{"name":"worker"}},
{"ph":"X","pid":1,"tid":1,"name":"main","ts":1700000000000000.001,"dur":1000},
{"ph":"X","pid":1,"tid":1,"name":"post","cat":"queue","ts":1700000000000100.001,"dur":200,
    "args":{"big":18446744073709551615,"list":[1,"a"]}},
{"ph":"s","pid":1,"tid":1,"name":"hop","id":7,"ts":1700000000000200},
{"ph":"X","pid":1,"tid":1,"name":"blink","ts":1700000000000500.001,"dur":0.003},
{"ph":"i","pid":1,"tid":1,"name":"mark","ts":1700000000000700.001},
{"ph":"X","pid":1,"tid":2,"name":"work","ts":1700000000000400.001,"dur":500},
{"ph":"f","bp":"e","pid":1,"tid":2,"name":"hop","id":7,"ts":1700000000000450},
{"ph":"b","pid":1,"cat":"net","name":"get a","id":1,"ts":1700000000000100},
{"ph":"b","pid":1,"cat":"net","name":"get b","id":2,"ts":1700000000000200},
{"ph":"e","pid":1,"cat":"net","name":"get a","id":1,"ts":1700000000000600},
{"ph":"e","pid":1,"cat":"net","name":"get b","id":2,"ts":1700000000000800},
{"ph":"C","pid":1,"name":"heap","ts":1700000000000100.001,"args":{"used":5}},
{"ph":"C","pid":1,"name":"heap","ts":1700000000000600.001,"args":{"used":2.5}}]
END
    trace-fmt --timeline app.json -o page.html
    browse explore page.html
}

@test "a large page has every slice, and with --max-size says what it left out" {
    write_jobs 30000
    trace-fmt --timeline jobs.json -o page.html
    run -0 trace-fmt --timeline --max-size 200K jobs.json -o small.html
    expect_in "$output" 'leaves out its finest detail; all of it needs --max-size 1M'
    (($(stat -c %s small.html) <= 200 * 1024))
    head -c -20000 page.html >cut.html
    browse large page.html
}

@test "every kind of track is drawn, and its figures are trace-stat's" {
    trace-fmt --timeline "$DATA/shop.otlp.jsonl" -o page.html
    trace-fmt --timeline -q "$DATA/handoff.ftrace" -o sched.html
    trace-fmt --timeline "$DATA/jobs.json" -o jobs.html
    printf 'app 1 1.00%d000: 1000000 cpu-clock:\n\t1 %s (/a)\n\t2 main (/a)\n\n' 0 lex 1 lex 2 draw 8 lex |
        trace-fmt --timeline -o samples.html
    seq 3000 | awk '{ printf "%s{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"name\":\"task %d\",\"ts\":%d,\"dur\":500}",
        (NR > 1 ? "," : "["), $1, $1, $1 } END { print "]" }' | trace-fmt --timeline -o threads.html
    echo '[]' | trace-fmt --timeline -o empty.html
    browse kinds page.html
}

@test "long and hostile names stay text, in a narrow dark window, and damage is shown" {
    local file="-it's <b>.json" name
    name="</script><img src=x onerror=console.log(1)><!--$(printf 'y%.0s' {1..5000})"
    jq -cn --arg name "$name" '[{ph: "M", pid: $name, tid: 1, name: "thread_name", args: {name: $name}},
        {ph: "X", pid: $name, tid: 1, name: $name, cat: $name, ts: 0, dur: 9, args: {($name): $name}},
        {ph: "C", pid: $name, name: $name, ts: 0, args: {($name): 1}}, {ph: "X"}]' | head -c -4 >"./$file"
    run -3 trace-fmt --timeline -o page.html -- "$file"
    browse hostile page.html
}

@test "the page does not depend on threads, memory or pipes" {
    write_jobs 20000
    trace-fmt --timeline --threads 1 <jobs.json >one.html
    trace-slice jobs.json | trace-fmt --timeline --memory 1M | cmp - one.html
}

@test "what a timeline cannot show is refused" {
    run -2 trace-fmt --timeline "$DATA/jobs-v1.tree"
    expect_in "$output" 'no times to draw; try --html'
    run -2 trace-fmt --timeline <<<'main;parse 3'
    expect_in "$output" 'no times to draw'
    run -2 trace-fmt --timeline --raw "$DATA/jobs.json"
    run -2 trace-fmt --json --max-size 1M "$DATA/jobs.json"
    expect_in "$output" '--max-size does not apply to json output'
    run -2 trace-fmt --timeline --max-size 1K "$DATA/jobs.json" -o page.html
    [[ ! -e page.html && $output =~ needs\ --max-size\ ([0-9]+K) ]]
    trace-fmt --timeline --max-size "${BASH_REMATCH[1]}" "$DATA/jobs.json" -o page.html
}
