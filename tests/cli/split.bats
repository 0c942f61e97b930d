#!/usr/bin/env bats
load common

# Prints the events of all the inputs with their nesting, in an order of its own.
events() {
    trace-fmt -q --fields ts,dur,self,pid,tid,depth,type,name,args,flags,stack_id "$@" | sort
}

slice_names() {
    jq -r '[.traceEvents[] | select(.ph == "X" or .ph == "b").name] | sort | join(" ")' "$@"
}

write_random() {
    awk 'BEGIN { srand(2); print "{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":1,\"args\":{\"name\":\"m\"}}"
        for (i = 0; i < 2000; i++) {
            ts = int(rand() * 1500); dur = int(rand() * rand() * 30)
            printf "{\"ph\":\"X\",\"name\":\"f%d\",\"pid\":1,\"tid\":%d,\"ts\":%d,\"dur\":%d,\"x\":1}\n",
                rand() * 3, 1 + rand() * 3, ts, dur
            if (i % 10 == 0) {
                pair = "{\"ph\":\"%s\",\"name\":\"r\",\"cat\":\"c\",\"id\":%d,\"pid\":1,\"ts\":%d}\n"
                printf pair pair, "b", i + 1, ts, "e", i + 1, ts + dur
            }
        } }' >random.json
}

@test "a part by time holds the names and the slices that cross its edges" {
    trace-fmt --split 40us -o part.json "$DATA/jobs.json"
    slice_names part.*.json | expect_lines 'lex parse request serve' 'gc load request save serve'
    grep -c 'worker 1' part.*.json | expect_lines part.001.json:1 part.002.json:1
    trace-fmt --fields name,stack,thread part.002.json | grep '^gc' | expect_lines 'gc serve;gc main'
}

@test "a part knows the bounds of the trace and its own period" {
    trace-fmt --split 40us -o part.json "$DATA/jobs.json"
    jq -r '[.tracepipe_bounds[], .tracepipe_window[]] | join(" ")' part.*.json |
        expect_lines '100000 200000 100000 140000' '100000 200000 140000 200000'
    trace-filter --since 60us --until 65us part.002.json | events |
        expect_same events <(trace-filter --since 60us --until 65us "$DATA/jobs.json")
    trace-stat --busy --tsv part.*.json | expect_same trace-stat --busy --tsv "$DATA/jobs.json"
}

@test "parts have what --json does for Perfetto" {
    printf '{"ph":"%s","name":"%s","cat":"c","pid":1,"tid":2,"ts":%s}\n' X a '1,"dur":5' X b '2,"dur":5' \
        s f '3,"id":"job"' B open 8 f f '9,"id":"job","bp":"e"' >t.json
    trace-fmt -q --split 1s -o part.json t.json
    jq -r '.traceEvents[] | "\(.ph) \(.id // .tid)"' part.001.json |
        expect_lines 'X 2' 'X 2 overlapping 1' 's 0x7ace000000000000' 'B 2' 'f 0x7ace000000000000'
}

@test "parts by size are valid, within it, and add up to the whole in any order" {
    write_random
    trace-fmt --json --split 20K -o part.json random.json
    parts=(part.*.json)
    [ "${#parts[@]}" -gt 10 ]
    [ -z "$(find . -name 'part.*' -size +20480c)" ]
    jq -e .traceEvents "${parts[@]}" >/dev/null
    events random.json >whole
    events "${parts[@]}" | diff whole -
    cat "${parts[@]}" | events | diff whole -
    mapfile -t reversed < <(printf '%s\n' "${parts[@]}" | sort -r)
    cut -f1,2,4-10 whole | sort >expected
    events "${reversed[@]}" | cut -f1,2,4-10 | sort | expect_same cat expected
    trace-fmt --json random.json | sed 's/,$//' | sort >expected
    trace-fmt --json "${parts[@]}" | sed -E 's/,$//; s/,"self_dur":[0-9]+//' | sort | expect_same cat expected
}

@test "some of the parts count each slice once, and another trace stays apart" {
    trace-fmt --split 20us -o part.json "$DATA/jobs.json"
    trace-fmt --json part.002.json part.004.json | slice_names | expect_lines 'gc parse request save serve'
    trace-fmt --fields name,pid part.*.json "$DATA/jobs.json" | grep '^serve' | sort |
        expect_lines 'serve 1' 'serve 4194304'
    [ "$(trace-fmt part.*.json part.*.json | grep -c 'slice.*serve')" = 2 ]
}

@test "every part has the origin, and the first the large members" {
    jq -c '{traceEvents: ., beginningOfTime: 5, metadata: {text: ("x" * 999)}}' "$DATA/jobs.json" >in.json
    trace-fmt --split 40us --relative -o part.json.gz in.json
    zcat part.001.json.gz part.002.json.gz |
        jq -c '[.beginningOfTime > 0, has("metadata"), ([.traceEvents[].ts | values] | min)]' |
        expect_lines '[true,true,0]' '[true,false,0]'
}

@test "a size that is too small writes nothing, and parts left over are told" {
    run -2 trace-fmt --split 800B -o part.json "$DATA/jobs.json"
    expect_in "$output" 'give a larger size'
    [ -z "$(ls)" ]
    trace-fmt --split 20us -o part.json "$DATA/jobs.json"
    run -0 trace-fmt --split 1M -o part.json "$DATA/jobs.json"
    expect_in "$output" 'part.002.json and any after it are left'
}

@test "--split needs a unit, a name and JSON" {
    run -2 trace-fmt --split 100 -o part.json "$DATA/jobs.json"
    expect_in "$output" 100M
    run -2 trace-fmt --split 1s "$DATA/jobs.json"
    expect_in "$output" '-o NAME.json'
    run -2 trace-fmt --split 1s --csv -o part.json "$DATA/jobs.json"
}

@test "scheduler slices are split onto rows of their own, and count once" {
    trace-fmt --split 50us -o part.json "$DATA/handoff.ftrace"
    events "$DATA/handoff.ftrace" | expect_same events part.*.json
    jq -r '.traceEvents[] | select(.cat == "sched").pid' part.*.json | sort -u | expect_lines CPUs
}
