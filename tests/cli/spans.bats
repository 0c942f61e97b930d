#!/usr/bin/env bats
# The readers of OTLP, Jaeger and Zipkin, and the joining of their spans.
load common
load spans

OTLP=$DATA/shop.otlp.jsonl

rows() { trace-sort -q "${@:2}" | trace-fmt -q --fields "type,$1" | sed -n '/^meta/!s/^[a-z]*\t//p' | sort; }
slices() { trace-filter -q --type slice "${@:2}" | rows "$1"; }

# request 'ID PARENT START DURATION'...: Zipkin's spans, each named for its id. "-" is absent.
request() {
    printf '%s\n' "$@" | jq -Rcn '[inputs | split(" ") | {traceId: "a1", id: .[0], name: .[0], parentId: .[1],
        timestamp: .[2], duration: .[3]} | del(.[] | select(. == "-"))]'
}

@test "OTLP's JSON is read in any spelling and any order of its members" {
    rows ts,dur,self,process,cat,stack,id "$OTLP" | grep -v link | expect_lines \
        '1790000000000000001 100 70 web server page 000102030405060708090a0b0c0d0e0f' \
        '1790000000000000021 30 30 db client page;query 000102030405060708090a0b0c0d0e0f' \
        '1790000000000000031 - - db event page;query;retry 000102030405060708090a0b0c0d0e0f' \
        '1790000000000000061 10 10 web internal audit ff'
    rows name,args "$OTLP" | grep -v link | expect_lines 'audit {"span_id":"c3"}' \
        'page {"l":[true,0.5,null],"o":{"b":"AQI="},"span_id":"00000000000000a1"}' \
        'query {"error":true,"error.message":"no rows","otel.scope.name":"sql","otel.scope.version":"1","resource":{"host.name":"b"},"span_id":"00000000000000b2"}' \
        'retry {"try":2}'
    trace-stat --strict "$OTLP" >table
    for wrapping in '{batches: map(.resourceSpans[])}' '.[] | {result: .}' '.[] | {trace: .}' .; do
        jq -R . "$OTLP" | sed -E 's/:(17[0-9]+)/:\\"\1\\"/' | jq -r . | jq -s "$wrapping" |
            trace-stat --strict | expect_same cat table
    done
}

@test "a span's link joins it to a span of another request, also in a later merge" {
    local query='select o.name, i.name from flow join slice o on o.id = slice_out join slice i on i.id = slice_in'
    trace-sql --tsv "$query" "$OTLP" | tail -n +2 | expect_lines 'query audit'
    trace-filter --type flow "$OTLP" | rows ts,process | expect_lines '1790000000000000051 db' '1790000000000000061 web'
    head -n 1 "$OTLP" | trace-slice -q >a.trace
    tail -n 1 "$OTLP" | trace-slice >b.trace
    trace-sql --tsv "$query" b.trace a.trace | tail -n +2 | expect_lines 'query audit'
    trace-link "$OTLP" | trace-sort | slices stack | expect_lines page 'page;query' 'page;query;audit'
}

@test "OTLP's protobuf has every kind of value" {
    assemble >values.pb <<'END'
1{ 1000{ 2{ 1:"0123456789abcdef" 2:"01234567" 5:"old"
    9{ 1:"n" 2{ 3:18446744073709551615 } } 9{ 1:"b" 2{ 7:"hi" } } 9{ 1:"l" 2{ 5{ 1{ 2:1 } 1{ 6{ 1{ 1:"k" 2{ 1:"v" } } } } } } } } }
   3:"schema" 1{ 1{ 1:"service.name" 2{ 1:"late" } } } }
END
    slices process,name,id,args values.pb | expect_lines \
        'late old 30313233343536373839616263646566 {"n":-1,"b":"aGk=","l":[true,{"k":"v"}],"span_id":"3031323334353637"}'
}

@test "the collector's frames are read, plain or compressed, and damage costs only its frame" {
    "$TRACEPIPE_BUILD/tests/generate-spans" protobuf 20 >spans.pb
    slices ts,self,stack,args spans.pb >expected
    frame <spans.pb | slices ts,self,stack,args | expect_same cat expected
    frame <spans.pb | zstd | slices ts,self,stack,args | expect_same cat expected
    zstd <spans.pb | frame | slices ts,self,stack,args | expect_same cat expected
    for line in 1 2; do sed -n ${line}p "$OTLP" | zstd | frame; done | rows ts,stack,args | expect_same rows ts,stack,args "$OTLP"
    frame <"$OTLP" >json.frames
    rows ts,stack,args json.frames | expect_same rows ts,stack,args "$OTLP"

    { zstd <"$OTLP" | frame && printf '\n\377\377\1' | frame && frame <spans.pb; } >damaged
    run -3 trace-slice damaged -o kept.trace
    expect_in "$output" 'a message is malformed'
    run -3 --separate-stderr trace-stat --tsv --by type --columns count kept.trace
    expect_in "$output" "slice	$(($(wc -l <expected) + 3))"
}

@test "Jaeger's parent is the first CHILD_OF, and its other references are links" {
    trace-stat --strict "$DATA/shop.jaeger.json" >/dev/null
    rows ts,self,process,cat,stack,args "$DATA/shop.jaeger.json" | expect_lines \
        '100000 60000 shop server order {"items":3,"error":true,"resource":{"host":"a"},"span_id":"1"}' \
        '150000 - shop event order;retry {"try":2}' \
        '160000 90000 mailer internal order;mail {"span_id":"2"}' \
        '170000 - mailer link - -' \
        '170000 - shop link - {"trace_id":"b2","span_id":"2"}' \
        '170000 10000 shop internal order;pay {"resource":{"host":"a"},"span_id":"3"}'
    for form in '.data[0]' '{data: .data[0]}' '.data[0] | {processes, spans}'; do
        jq "$form" "$DATA/shop.jaeger.json" | slices process,stack | expect_same slices process,stack "$DATA/shop.jaeger.json"
    done
}

@test "a parent does not wait for a span that follows from it, nor for a consumer" {
    jq 'del(.data[0].spans[2])' "$DATA/shop.jaeger.json" | trace-critical | slices name,self | expect_lines 'order 100000'
    request '1 - 0 100' '2 1 50 40' | jq '.[1].kind = "CONSUMER"' | trace-critical | slices name,self | expect_lines '1 100000'
    request '1 - 0 100' '2 1 50 40' | trace-critical | slices name,self | expect_lines '1 60000' '2 40000'
}

@test "Zipkin's shared spans are two slices, and its fragments are one" {
    trace-stat --strict "$DATA/shop.zipkin.json" >/dev/null
    rows self,process,stack,args "$DATA/shop.zipkin.json" >together
    expect_lines <together '- web page;sent -' \
        '20000 cart page;call;get;query {"error":true,"error.message":"timeout","span_id":"3"}' \
        '20000 web page;call {"peer.service":"cart","span_id":"2"}' \
        '30000 cart page;call;get {"local.port":80,"span_id":"2"}' \
        '30000 web page {"late":"yes","span_id":"1"}'
    jq 'del(.[1])' "$DATA/shop.zipkin.json" | trace-slice >client.trace
    jq '[[.[1]]]' "$DATA/shop.zipkin.json" | trace-slice -q >server.trace
    rows self,process,stack,args client.trace server.trace | expect_same cat together
    jq 'del(.[1].shared)' "$DATA/shop.zipkin.json" | rows self,process,stack,args | expect_same cat together

    # Without its client a server goes by its parentId, and a fragment goes by its service.
    jq 'del(.[2])' "$DATA/shop.zipkin.json" | trace-slice --strict | slices stack | expect_lines page 'page;get' 'page;get;query'
    jq '. + [.[1] | {traceId, id, localEndpoint, tags: {late: "too"}}]' "$DATA/shop.zipkin.json" |
        trace-filter --strict --arg late=too | slices stack | expect_lines 'page;call;get'
}

# repaired MESSAGE SPAN...: the request gives that repair. Prints its slices.
repaired() {
    request "${@:2}" >request.json
    local status=0
    trace-slice --strict request.json -o sliced.trace 2>told || status=$?
    expect_in "$status $(<told)" "1 trace-slice: $1" || return
    slices ts,self,stack sliced.trace | sed 's/000\t/\t/g'
}

@test "a missing parent, a repeated id, a cycle and a stray child are each repaired and counted" {
    repaired '1 span is a root, since its parent' '2 1 10 30' '3 2 20 10' | expect_lines '10 20 2' '20 10 2;3'
    repaired '1 span has the id of another' '1 - 10 10' '1 - 30 20' '2 1 35 5' '3 1 12 2' |
        expect_lines '10 8 1' '12 2 1;3' '30 15 1' '35 5 1;2'
    repaired '1 cycle' '1 3 10 50' '2 1 20 30' '3 2 30 10' '4 3 31 1' | expect_lines '10 20 1' '20 20 1;2' '30 9 1;2;3' '31 1 1;2;3;4'
    repaired '1 cycle' '1 1 10 50' | expect_lines '10 50 1'
    repaired '2 spans reach outside' '1 - 10 20' '2 1 5 10' '3 1 40 10' | expect_lines '10 15 1' '40 10 1;3' '5 10 1;2'
    repaired '2 slices have no end' '1 - 10 20' '2 1 - 5' '3 1 20 -' | expect_lines '10 15 1' '10 5 1;2' '20 0 1;3'
}

@test "a span that a filter has touched keeps its place" {
    request '1 - 10 20' | trace-slice >parent.trace
    request '2 1 15 10' | trace-filter -q --name 2 >child.trace
    slices self,stack parent.trace child.trace | expect_lines '10000 2' '20000 1'
}

@test "a service is one process in every input and format, beside other traces" {
    echo '[{"ph":"X","name":"compile","pid":1,"ts":5,"dur":1}]' >other.json
    request '1 - 10 20' | jq '.[0].traceId = "000000000000000000000000000000B2" | .[0] += {id: "4", parentId: "03",
        timestamp: 172, duration: 2, localEndpoint: {serviceName: "shop"}}' >more.json
    slices pid,stack other.json "$DATA/shop.jaeger.json" more.json |
        expect_lines '1 compile' 'mailer order;mail' 'shop order' 'shop order;pay' 'shop order;pay;1'
    trace-sql --tsv "select count(*) from process where name = 'shop'" "$DATA/shop.jaeger.json" more.json | tail -n +2 | expect_lines 1
    trace-fmt --folded "$DATA/shop.zipkin.json" | expect_lines 'web;page 30000' 'web;page;call 20000' \
        'web;page;call;get 30000' 'web;page;call;get;query 20000'
}

@test "a bad span or line is damage at its place, and the rest is kept" {
    local edits=('s/"endTimeUnixNano":"1790000000000000051"/"endTimeUnixNano":"soon"/:an invalid time'
        's/"spanId":"00000000000000B2",//:lacks its trace id or its span id'
        's/"name":"query"/"name":{}/:the wrong type' 's/"name":"query"/"name":query/:invalid JSON'
        '1s/"events":.*/"events":[/:a document is cut short' '1s/uery.*//:invalid JSON')
    for edit in "${edits[@]}"; do
        sed "${edit%:*}" "$OTLP" >bad.jsonl
        run -3 --separate-stderr trace-stat --tsv --columns count bad.jsonl
        # shellcheck disable=SC2154
        grep -E "bad.jsonl:[0-9]+: .*${edit##*:}" <<<"$stderr"
        sort <<<"$output" | expect_lines 'audit 1' 'name count' 'page 1'
    done
    run -1 trace-stat --strict <(echo '{"resourceLogs":[]}' && cat "$OTLP")
    expect_in "$output" '1 line that is not part of the trace'
    run -3 trace-stat <<<'[{"traceId":"1","id":"1","binaryAnnotations":[]}]'
    expect_in "$output" 'API version 1'
}

@test "a long document is read as it comes, and a deep or oversized one is refused" {
    "$TRACEPIPE_BUILD/tests/generate-spans" otlp 3000 | trace-stat --tsv >table
    for format in jaeger zipkin; do
        "$TRACEPIPE_BUILD/tests/generate-spans" $format 3000 | trace-stat --tsv | expect_same cat table
    done
    seq 65537 | awk '{ printf "{\"traceId\":\"1\",\"id\":\"%d\",\"parentId\":\"%d\",\"timestamp\":1,\"duration\":1}\n", $1, $1 - 1 }' >deep.json
    run -2 trace-stat deep.json
    expect_in "$output" 'deeper than the limit of 65536'
    run -2 trace-stat <(sed "s/\"stringValue\":\"b\"/\"stringValue\":\"$(printf %70000s b)\"/" "$OTLP")
    expect_in "$output" 'longer than the limit of 64 KiB'
}

@test "a request that does not fit in memory is refused" {
    wide() {
        awk 'BEGIN { for (text = "x"; length(text) < 1e6; ) text = text text
            for (i = 1; i <= 140; i++)
                printf "{\"traceId\":\"a1\",\"id\":\"%d\",\"timestamp\":1,\"duration\":1,\"tags\":{\"k\":\"%s\"}}\n", i, text }'
    }
    run -2 trace-stat --input-format zipkin <(wide)
    expect_in "$output" 'the request a1 has more than'
    expect_in "$output" 'do not fit in 256 MiB; raise --memory'
}
