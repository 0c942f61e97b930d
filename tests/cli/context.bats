#!/usr/bin/env bats
# trace-filter --context.
load common
load causes
load record

names() { trace-fmt --strict --fields type,name | awk '$1 != "meta" { print $2 }' | sort; }

@test "all that comes within the time of a match is kept, on any track" {
    events 'X 1 100 50 match' 'X 2 0 300 around' 'X 3 80 9 too-early' 'X 3 89 1 touches-start' \
        'X 3 120 1 during' 'X 3 160 5 touches-end' 'X 4 161 5 too-late' >t.json
    trace-filter --name match --context 10us t.json | names | expect_lines around during match touches-end touches-start
    trace-filter --name match --context 0us t.json | names | expect_lines around during match
    trace-filter --since @163us --until @163us --tid 4 --context 2us t.json | names |
        expect_lines around too-late touches-end
    trace-filter -v --tid 1,2,3 --context 11us t.json | names | expect_lines around match too-late touches-end
    trace-filter -q --name none --context 1s t.json | names | wc -l | expect_lines 0
}

@test "it needs a test and a trace with times" {
    run -2 trace-filter --context 1ms "$DATA/jobs.json"
    run -2 trace-filter --name a --context 1ms --descendants "$DATA/jobs.json"
    run -2 trace-filter --name a --context 1ms "$DATA/jobs-v1.tree"
    expect_in "$output" 'hold no times'
}

# near NAME MIN_NS REACH_NS <TRACE: the slow, obvious answer.
near() {
    trace-fmt --fields type,ts,dur,name,tid | awk -F'\t' -v name="$1" -v min="$2" -v reach="$3" '
        $1 != "meta" { line[++n] = $0; start[n] = $2; end[n] = $2 + $3
            if ($4 == name && $3 + 0 >= min) { from[++m] = $2 - reach; to[m] = $2 + $3 + reach } }
        END { for (i = 1; i <= n; i++) for (j = 1; j <= m; j++)
            if (start[i] <= to[j] && end[i] >= from[j]) { print line[i]; break } }' | sort
}

@test "a live recording gives the same context as its file" {
    build "${CC:-cc}" server -pthread "$ROOT/examples/client-server.c"
    trace-record -- ./server 1500 2>/dev/null | tee run.trace |
        trace-filter --name handle --min-dur 600us --context 100us -o live.trace
    near handle 600000 100000 <run.trace >expected
    trace-fmt --fields type,ts,dur,name,tid live.trace | grep -v ^meta | sort | diff expected -
    trace-slice run.trace | trace-filter --name handle --min-dur 600us --context 100us |
        trace-fmt --fields type,ts,dur,name,tid | grep -v ^meta | sort | diff expected -
}

@test "live, a context is written while the program runs, and reaches back to its slice's start" {
    cat >slow.c <<'END'
#include <tracepipe/trace.h>
#include <unistd.h>
int main(void)
{
    TRACE_SCOPE("main");
    TRACE_MARK("far");
    usleep(300000);
    TRACE_MARK("near");
    {
        TRACE_SCOPE("slow");
        TRACE_MARK("inside");
        usleep(600000);
    }
    for (int i = 0; i < 2000 && access("stop", F_OK) != 0; i++)
        usleep(10000);
}
END
    build "${CC:-cc}" program slow.c
    trace-record -- ./program | trace-filter --name slow --context 200ms | trace-fmt --fields name >out &
    await grep -qx slow out
    touch stop
    wait "$!"
    grep -Ex 'far|near|inside' out | expect_lines near inside
}
