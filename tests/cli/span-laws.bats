#!/usr/bin/env bats
# What holds for spans however the tools are combined. LAW_SEEDS='4 5 6' tries other requests.
load common

FIELDS=ts,dur,self,process,depth,type,flags,stack,id,args,slice_id,parent_id

generate() { "$TRACEPIPE_BUILD/tests/generate-spans" "$1" 400 "$seed"; }

# Runs a function on each seed's raw.jsonl, which has ties, orphans, cycles and repeated ids.
for_each_seed() {
    for seed in ${LAW_SEEDS:-1}; do
        echo "seed $seed"
        generate otlp >raw.jsonl
        "$1"
    done
}

lines() { trace-fmt -q --fields "$FIELDS" "$@" | grep -Pv '\t(meta|flow)\t'; }
table() { trace-stat -q --tsv --by process,name "$@"; }

links() {
    trace-sql -q --tsv "select extract_arg(o.arg_set_id, 'i'), extract_arg(i.arg_set_id, 'i') from flow
        join slice o on o.id = slice_out join slice i on i.id = slice_in order by 1, 2" "$@"
}

any_format() {
    local FIELDS=ts,dur,self,process,cat,stack,id,args.i,args.error,slice_id,parent_id
    trace-filter -q --type slice raw.jsonl | lines >expected
    for format in protobuf jaeger zipkin; do
        generate $format | trace-filter -q --type slice | lines | expect_same cat expected
    done
}

@test "the same requests give the same slices in every format" {
    for_each_seed any_format
}

obvious_self() {
    lines raw.jsonl | awk -F'\t' '$6 == "slice" { $1 = substr($1, 8) }
        $6 == "slice" { start[$11] = $1 + 0; end[$11] = $1 + $2; for (t = $1 + 0; t < $1 + $2; t += 1000) covered[$12, t] }
        END { for (id in start) {
            self = 0
            for (t = start[id]; t < end[id]; t += 1000) self += 1000 * !((id, t) in covered)
            print id "\t" self } }' | sort >expected
    trace-filter -q --type slice raw.jsonl | trace-fmt -q --fields slice_id,self | sort | expect_same cat expected
    [ "$(wc -l <expected)" = "$(grep -o '"kind"' raw.jsonl | wc -l)" ]
}

@test "no span is lost, each has an id of its own, and its self is what its children leave" {
    for_each_seed obvious_self
}

any_route() {
    lines raw.jsonl >lines.tsv
    table raw.jsonl >table.tsv
    for route in 'trace-sort -q' 'trace-slice -q --threads 1' 'trace-slice -q --threads 5 -m 64K' \
        'trace-sort -q | trace-slice -q | trace-sort -q' 'trace-slice -q | trace-sort -q -m 64K | trace-slice -q' \
        'trace-filter -q -v --name none' 'tac | trace-slice -q' 'jq . | trace-slice -q' \
        "jq -cs '{resourceSpans: map(.resourceSpans[] | {scopeSpans, resource})}' | trace-slice -q"; do
        echo "$route"
        eval "($route) <raw.jsonl >routed"
        lines routed | expect_same cat lines.tsv
        table routed | expect_same cat table.tsv
    done
}

@test "neither the route nor the order of the spans changes the answer" {
    for_each_seed any_route
}

# Which of two spans with one id is the parent, and where a cycle breaks, is settled on first sight.
later_merge() {
    # shellcheck disable=SC2016 # $bad is jq's.
    local sound='.resourceSpans[].scopeSpans[].spans |= map(select(.traceId | IN($bad[]) | not))'
    jq -s '[.[].resourceSpans[].scopeSpans[].spans[]] | group_by(.traceId) |
        map(select((map(.spanId) | unique | length) < length or all(.parentSpanId))[0].traceId)' raw.jsonl >bad
    jq -c --argjson bad "$(<bad)" "$sound" raw.jsonl >sound.jsonl
    rm -rf files && mkdir files
    split -n r/2 -d sound.jsonl files/
    lines sound.jsonl >lines.tsv
    table sound.jsonl >table.tsv
    links sound.jsonl >links.tsv
    trace-slice -q files/00 -o a.trace
    trace-sort -q files/01 -o b.trace
    cat a.trace b.trace >joined.trace
    for inputs in files 'a.trace b.trace' 'files/01 a.trace' joined.trace; do
        echo "$inputs"
        read -ra paths <<<"$inputs"
        lines "${paths[@]}" | expect_same cat lines.tsv
        table "${paths[@]}" | expect_same cat table.tsv
        links "${paths[@]}" | expect_same cat links.tsv
        trace-stat "${paths[@]}" 2>&1 >/dev/null | expect_same sh -c 'trace-stat sound.jsonl 2>&1 >/dev/null'
    done
}

@test "requests that lie in several files or streams are as if they were read together" {
    for_each_seed later_merge
}

round_trips() {
    for filter in '' '--name db* --name gateway*' '-v --min-dur 6us' '--since 200us --until 300us --clip'; do
        read -ra tests <<<"$filter"
        if [[ -n $filter ]]; then trace-filter -q "${tests[@]}" raw.jsonl; else trace-slice -q raw.jsonl; fi >filtered
        lines filtered | sort >lines.tsv
        links filtered >links.tsv
        rm -rf parts && mkdir parts
        trace-fmt -q --json filtered -o whole.json
        trace-fmt -q --split 100us filtered -o parts/part.json
        trace-fmt -q --perfetto filtered -o whole.pftrace
        for written in whole.json whole.pftrace parts; do
            echo "$filter: $written"
            lines $written | sort | expect_same cat lines.tsv
            links $written | expect_same cat links.tsv
        done
    done
}

@test "spans that are written read back to the same slices, stacks, self times and links" {
    for_each_seed round_trips
}

same_sums() {
    trace-filter -q --type slice raw.jsonl -o sliced
    trace-stat -q --tsv --columns count,self raw.jsonl | tail -n +2 | sort >sums
    trace-callgraph -q raw.jsonl | trace-stat -q --tsv --columns count,self | tail -n +2 | sort | expect_same cat sums
    trace-sql -q --tsv "select name, count(*), sum(self) from slice group by 1" sliced |
        tail -n +2 | sort | expect_same cat sums
}

@test "spans, their call tree and their tables give the same sums" {
    for_each_seed same_sums
}
