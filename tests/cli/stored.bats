#!/usr/bin/env bats
# Streams that were written once and must stay readable, so never make these files anew.
# The statistics and the database of version 1 are in stat.bats and sql.bats.
load common

@test "a stream of version 1 opens whole, with every type, every field and its counts" {
    local fields
    fields=$(head -n 1 "$DATA/every-type-v1.tsv" | tr '\t' ,)
    trace-fmt --raw --header --fields "$fields" "$DATA/every-type-v1.trace" 2>told | diff - "$DATA/every-type-v1.tsv"
    expect_lines 'trace-fmt: 2 slices have no end and are flagged unfinished' <told
}

@test "a stream of a newer version is refused, also behind an older one" {
    run -2 trace-stat "$DATA/header-v3.trace"
    expect_in "$output" 'version 3, newer than this tracepipe reads'
    run -2 trace-sort <(cat "$DATA/every-type-v1.trace" "$DATA/header-v3.trace") -o sorted.trace
    expect_in "$output" 'version 3, newer than this tracepipe reads'
    [ ! -e sorted.trace ]
}

# Version 0.1 made these of jobs.json: by trace-slice, by trace-filter --name, and by trace-callgraph.
@test "the slices of version 1 get ids, keep their stacks and self times, and mix with new ones" {
    local fields=ts,dur,self,depth,stack
    trace-fmt --fields $fields,slice_id,parent_id "$DATA/jobs-sliced-v1.trace" | sort >old
    trace-fmt --fields $fields "$DATA/jobs.json" | sort | expect_same cut -f 1-5 old
    awk -F'\t' '{ stack[$6] = $5; parent[$6] = $7 }
        END { for (id in stack) if (parent[id] != "-" && index(stack[id], stack[parent[id]] ";") != 1) exit 1 }' old
    trace-stat --tsv "$DATA/jobs-sliced-v1.trace" "$DATA/jobs.json" |
        expect_same trace-stat --tsv "$DATA/jobs.json" "$DATA/jobs.json"
    trace-filter --name lex --name serve "$DATA/jobs.json" | trace-fmt --fields $fields |
        expect_same trace-fmt --fields $fields "$DATA/jobs-filtered-v1.trace"
    trace-fmt --folded "$DATA/jobs-v1.tree" | expect_same trace-fmt --folded "$DATA/jobs.json"
}

@test "the example of tracepipe(5) is what trace-slice writes" {
    echo '[{"ph":"B","name":"a","pid":1,"ts":1},{"ph":"E","pid":1,"ts":3}]' | trace-slice | od -An -v -tx1 |
        tr -d ' \n' >written
    sed -n '/^89545250 48/,/^89545250 45/p' "$ROOT/man/tracepipe.5" | cut -c 1-46 | tr -d ' \n' | cmp - written
}

# Version 0.1's trace-slice made this of gpu_trace.
@test "PyTorch's summaries in a stream of version 1 stay out of the sums" {
    trace-stat --tsv --by cat --columns count,self "$DATA/step-sliced-v1.trace" | tail -n +2 | sort |
        expect_lines 'cpu_op 3 13000' 'cuda_runtime 4 69000' 'gpu_memcpy 1 2000' 'kernel 4 116000' 'user_annotation 1 18000'
}

# trace-link made this of gpu_trace, jobs.json, shop.otlp.jsonl, handoff.ftrace and every-type-v1.trace.
@test "a stream of version 2 opens whole, with its ancestries, links and ranks" {
    local fields
    fields=$(head -n 1 "$DATA/linked-v2.tsv" | tr '\t' ,)
    trace-fmt -q --raw --header --fields "$fields" "$DATA/linked-v2.trace" | diff - "$DATA/linked-v2.tsv"
}

@test "a filtered stream of version 2 keeps its removed ancestors, and a tree its direction" {
    trace-stat --tsv --by ancestor.cpu_op --columns count,total "$DATA/step-filtered-v2.trace" | tail -n +2 |
        expect_lines 'graph 2 58000' 'reduce 1 55000' 'sum 1 3000' '- 1 2000'
    trace-stat --tsv --columns total,self "$DATA/jobs-inverted-v2.tree" | tail -n +2 |
        expect_lines 'serve 100000 50000' 'parse 30000 20000' 'save 25000 25000' 'gc 20000 20000' \
            'load 15000 15000' 'lex 10000 10000'
}

@test "statistics of version 2 open whole: a series, and counters" {
    trace-stat --tsv "$DATA/series-v2.json" | expect_same trace-stat --tsv --interval 50us "$DATA/jobs.json"
    trace-stat --tsv "$DATA/counters-v2.json" | expect_lines 'name count min mean max last' 'queue length 1 3 3 3 3'
}

# trace-sql made this of jobs.json and handoff.ftrace.
@test "a database of version 2 opens whole" {
    zstd -qd "$DATA/jobs-v2.db.zst" -o stored.db
    trace-sql --tsv --db stored.db 'select (select count(*) from thread_or_process_slice),
        (select count(*) from args), (select count(*) from flow), (select count(*) from counter),
        (select count(*) from sched), (select count(*) from thread_state)' | tail -n +2 |
        expect_lines '10 7 1 1 4 10'
}
