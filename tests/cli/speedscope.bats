#!/usr/bin/env bats
# speedscope's JSON as input.
load common

# document PROFILE: a file whose frames are a, b and c.
document() {
    echo '{"shared":{"frames":[{"name":"a"},{"name":"b"},{"name":"c"}]},"profiles":[{'"$1"'}]}'
}

@test "samples have their thread, their weight in its unit, and their leaf's line" {
    trace-filter --type sample "$DATA/threads.speedscope.json" | trace-fmt --fields pid,tid,thread,cat,self,stack,line |
        expect_lines '7 8 café time 10000000 main;run 8' '7 8 café time 20000000 main;run 9' '7 8 café time 5000000 main 3'
}

@test "an evented profile gives slices on a track of its own" {
    trace-filter --type slice "$DATA/threads.speedscope.json" | trace-fmt --fields thread,ts,dur,self,stack |
        expect_lines 'worker 1000000 1500000 1500000 main;run' 'worker 1000000 8000000 6500000 main'
}

@test "bytes are sizes, and values without a unit are taken as they are" {
    document '"unit":"bytes","samples":[[0,1]],"weights":[2048]' | trace-stat | matches -F 2.00KiB
    document '"unit":"none","samples":[[0,1],[0,1]],"weights":[2,3]' | trace-stat --tsv | grep ^b | expect_lines 'b 5 5 5'
    local events='"events":[{"type":"O","frame":0,"at":0},{"type":"O","frame":2,"at":1024},
        {"type":"C","frame":2,"at":3072},{"type":"C","frame":0,"at":3072}]'
    document '"unit":"bytes",'"$events" | trace-stat | matches -E '2.00KiB +2.00KiB .* c$'
    document '"unit":"none",'"$events" | trace-fmt --fields dur,name | expect_lines '2048 c' '3072 a'
    run -0 trace-stat <(document '"unit":"none","samples":[[0]],"weights":[1.5]')
    expect_in "$output" '1 fractional values without a unit were rounded'
}

@test "what speedscope refuses is damage, with its place and cause" {
    local profile cause
    while IFS='|' read -r profile cause; do
        document "$profile" >bad.json
        run -3 trace-stat bad.json
        [[ $output =~ bad.json:[0-9]+:\ skipped.*$cause ]]
    done <<'END'
"samples":[[0],[1]],"weights":[1]|no weight
"samples":[[3]],"weights":[1]|shared.frames lacks
"samples":[[0,[1]]],"weights":[1]|shared.frames lacks
"samples":[[0]],"weights":[-1]|negative
"samples":[[0]],"weights":[null]|not a number
"events":[{"type":"O","frame":0,"at":5},{"type":"C","frame":0,"at":4}]|earlier
"events":[{"type":"O","frame":0,"at":1},{"type":"C","frame":1,"at":4}]|innermost
"events":[{"type":"O","frame":0}]|"at" is missing
"samples":[[0]],"weights":[NaN]|invalid
END
}

@test "joined documents keep their own frames" {
    { document '"samples":[[0]],"weights":[1],"name":"t"' && document '"samples":[[0]],"weights":[2],"name":"t"' | sed 's/"a"/"z"/'; } |
        trace-fmt --folded | expect_lines 't;a 1' 't;z 2'
}
