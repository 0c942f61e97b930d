#!/usr/bin/env bats
# JSON as Python and PyTorch really write it.
# shellcheck disable=SC2154 # bats sets stderr
load common

# event MEMBERS: prints the name and arguments of an event that lies between two valid ones.
event() {
    printf '[{"ph":"i","name":"a","ts":1},\n{"ph":"i","ts":2,%s},\n{"ph":"i","name":"z","ts":3}]' "$1" >in
    trace-fmt --jsonl --fields name,args in >out 2>told
    jq -r .name out | sed -n '1p;$p' | expect_lines a z
    expect_lines 'trace-fmt: 1 event or member was not valid JSON and was repaired' <told
    sed -n 2p out | jq -c '[.name, .args] | map(values)'
}

@test "words that are no JSON become strings or their JSON kin" {
    event '"args":{"a":NaN,"b":[Infinity,-Infinity, inf,-inf,nan,-nan],"c":[True,False,None],"NaN":"inf"}' |
        expect_lines '[{"a":"NaN","b":["Infinity","-Infinity","Infinity","-Infinity","NaN","NaN"],"c":[true,false,null],"NaN":"inf"}]'
    run -1 trace-fmt --strict in
}

@test "spare commas and missing values do no harm" {
    event '"name":"a,}","args":{"l":[1, ],"m": ,},' | expect_lines '["a,}",{"l":[1],"m":null}]'
}

@test "raw control characters and Windows paths stay as they were written" {
    event $'"name":"a\tb\nc\\u00e9"' | expect_lines '["a\tb\ncé"]'
    event '"name":"C:\Users\new\test.py(3): f","args":{"dir":"D:\users\","ok":"a\tb"}' |
        expect_lines '["C:\\Users\\new\\test.py(3): f",{"dir":"D:\\users\\","ok":"a\tb"}]'
}

@test "half a surrogate pair is replaced, and leaves its neighbours alone" {
    event '"name":"a\ud83d\u00e9\ud83d\ude00\ude00\\ud83d","args":{"\ud83d":"\ud83d\u0022"}' |
        expect_lines '["a�é😀�\\ud83d",{"�":"�\""}]'
}

@test "members around the events are mended too" {
    printf '%s' '{"loss": NaN, "traceEvents": [{"ph":"i","name":"a","ts":1}], "traceName": "C:\x\new.json",}' >in
    trace-fmt -q --json in | jq -r '.loss, .traceName, (.traceEvents[] | .name)' | expect_lines NaN 'C:\x\new.json' a
}

@test "what cannot be mended is still damage, and costs no other event" {
    for bad in '{"ph":"i","ts":NaN}' '{"ph":"i","ts":2,"name":"cut' '{"ph":"i","ts":2,"args":{"a":NaN}' \
        '{"ph":"i","ts":2,"args":{"a":NaNa}}' '{"ph":"i","ts":2,'; do
        printf '%s\n' '{"ph":"i","name":"a","ts":1,"v":NaN}' "$bad" '{"ph":"i","name":"z","ts":3,"v":NaN}' >in
        run -3 --separate-stderr trace-fmt --fields name in
        expect_lines a z <<<"$output"
        expect_in "$stderr" 'in:37: skipped an event'
    done
}

@test "a large trace gives the same events with NaN as with a string, wherever it is cut into chunks" {
    for every in 1 100; do
        awk -v every=$every 'BEGIN { for (i = 0; i < 40000; i++)
            printf "%s{\"args\": {\"v\": %s}, \"ph\": \"i\", \"ts\": %d}", i ? ", " : "[", i % every ? 1 : "NaN", i }' >in
        trace-fmt in 2>told | cmp - <(sed 's/NaN/"&"/g' in | trace-fmt)
        expect_in "$(tr -d , <told)" "$((40000 / every)) events or members"
    done
}

@test "a pid or tid of 1.0 is 1" {
    printf '{"ph":"X","name":"%s","ts":%d,"dur":%d,"pid":%s,"tid":%s}\n' outer 0 9 10.0 20.00 inner 1 1 10 20 other 2 1 10 '"20.0"' |
        trace-fmt --fields pid,tid,stack | sort | expect_lines '10 20 outer' '10 20 outer;inner' '10 20.0 other'
}
