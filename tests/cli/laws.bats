#!/usr/bin/env bats
# What holds however the tools are combined, on messy traces. LAW_SEEDS='4 5 6' tries others.
load common

SLICE_FIELDS=ts,dur,self,pid,tid,depth,type,flags,stack,args
FIELDS=$SLICE_FIELDS,slice_id,parent_id

# Runs a function on each seed's raw.json. It holds a hundred small processes, in several batches.
for_each_seed() {
    for seed in ${LAW_SEEDS:-1 2}; do
        echo "seed $seed"
        "$TRACEPIPE_BUILD/tests/generate-messy" "$seed" 6000 >raw.json
        "$1"
    done
}

lines() { trace-fmt -q --fields "$FIELDS" "$@"; }
table() { trace-stat -q --tsv "$@"; }

# A slice's own argument and its parent's, so that the ids themselves may differ.
relatives() {
    trace-fmt -q --fields "slice_id,parent_id,args.i,$SLICE_FIELDS" "$@" | awk -F'\t' -v OFS='\t' '
        $1 != "-" { name[$1] = $3; parent[++count] = $2; $1 = $2 = ""; line[count] = $0 }
        END { for (i = 1; i <= count; i++) print line[i], parent[i] in name ? name[parent[i]] : "-" }' | sort
}

links() {
    trace-sql -q --tsv "select extract_arg(o.arg_set_id, 'i'), extract_arg(i.arg_set_id, 'i') from flow
        join slice o on o.id = slice_out join slice i on i.id = slice_in order by 1, 2" "$@"
}

any_route() {
    lines raw.json >lines.txt
    table raw.json >by-name
    table --by args.k raw.json >by-argument
    for route in 'trace-sort -q' 'trace-slice -q --threads 1' 'trace-slice -q --threads 5 -m 64K' \
        'trace-sort -q | trace-slice -q | trace-sort -q' 'trace-slice -q | trace-sort -q -m 64K | trace-slice -q' \
        'trace-filter -q -v --name none'; do
        eval "($route) <raw.json >routed"
        lines routed | expect_same cat lines.txt
        table routed | expect_same cat by-name
        table --by args.k routed | expect_same cat by-argument
    done
}

@test "the route does not change the answer" {
    for_each_seed any_route
}

# Clashing pids are renumbered in the order in which they are met, so they are left out.
several_inputs() {
    local FIELDS=${FIELDS/pid/cat}
    trace-slice -q raw.json -o sliced
    trace-fmt -q --json raw.json -o sliced.json
    lines raw.json raw.json >lines.txt
    lines sliced sliced | sort | expect_same sort lines.txt
    lines sliced.json sliced | sort | expect_same sort lines.txt
    cat sliced sliced | trace-sort -q | lines | sort | expect_same sort lines.txt
    awk -F'\t' '$11 != "-" && seen[$11]++ { exit 1 }' lines.txt
}

@test "slices of several inputs get the same unique ids by any route" {
    for_each_seed several_inputs
}

two_filters() {
    local tests=('--name a' '--min-dur 3us' '--since 12us' '--until 40us' '--arg k=1' '--max-depth 2' '--tid 1')
    for ((i = 0; i < ${#tests[@]}; i++)); do
        read -ra first <<<"${tests[i]}"
        read -ra second <<<"${tests[(i + seed) % ${#tests[@]}]}"
        trace-filter -q "${first[@]}" "${second[@]}" raw.json | lines >both
        trace-filter -q "${first[@]}" raw.json | trace-filter -q "${second[@]}" | lines | expect_same cat both
    done

    # What a clip can no longer know is absent, and all else is as if it had seen the whole trace.
    for earlier in '--name a' '--since 20us --clip'; do
        read -ra first <<<"$earlier"
        trace-filter -q "${first[@]}" --until 30us --clip raw.json | lines >both
        trace-filter -q "${first[@]}" raw.json | trace-filter -q --until 30us --clip | lines | paste - both |
            awk -F'\t' '{ for (i = 1; i <= 12; i++) if ($i != $(i + 12) && (i != 3 || $i != "-")) { print; wrong = 1 } }
                END { exit wrong || NR < 100 }'
    done
}

@test "two filters in a row equal one with both tests" {
    for_each_seed two_filters
}

clipped_self() {
    lines raw.json | awk -F'\t' -v from=20000 -v to=30000 '
        $7 == "slice" { start[$11] = $1; end[$11] = $1 + $2; for (t = $1; t < $1 + $2; t += 1000) covered[$12, t] }
        END { for (id in start) if (start[id] <= to && end[id] >= from) {
            self = 0
            for (t = from; t < to; t += 1000) self += 1000 * (t >= start[id] && t < end[id] && !((id, t) in covered))
            print id "\t" self } }' | sort >expected
    trace-filter -q --type slice --since @20us --until @30us --clip raw.json |
        trace-fmt -q --fields slice_id,self | sort | expect_same cat expected
}

@test "a clipped slice's self is what its children leave of it within the window" {
    for_each_seed clipped_self
}

round_trips() {
    for filter in '' '--name a --name f' '-v --min-dur 6us' '--since 20us --until 30us --clip'; do
        # shellcheck disable=SC2086
        trace-filter -q $filter raw.json -o filtered
        relatives filtered >relatives.txt
        links filtered >links.txt
        table filtered >table.txt
        rm -rf parts && mkdir parts
        trace-fmt -q --json filtered -o whole.json
        trace-fmt -q --split 10us filtered -o parts/part.json
        trace-fmt -q --perfetto filtered -o whole.pftrace
        for written in whole.json whole.pftrace parts; do
            echo "$filter: $written"
            relatives $written | expect_same cat relatives.txt
            links $written | expect_same cat links.txt
            table $written | expect_same cat table.txt
        done
    done
}

@test "what is written reads back to the same slices, stacks, self times and links" {
    for_each_seed round_trips
}

same_sums() {
    trace-filter -q --type slice raw.json -o sliced
    table --columns count,self sliced | tail -n +2 | sort >sums
    trace-stat -q --json sliced | table --columns count,self | tail -n +2 | sort | expect_same cat sums
    trace-sql -q --tsv "select name, count(*), sum(self) from slice group by 1" sliced |
        tail -n +2 | sort | expect_same cat sums

    grep -v '"ph":"[bne]"' raw.json >threads.json
    table --columns count,self threads.json | sort >sums
    trace-callgraph -q threads.json | table --columns count,self | sort | expect_same cat sums
    trace-callgraph -q --invert threads.json | table --columns count,self | sort | expect_same cat sums

    # Begins and ends alone cannot overlap, so here the totals agree too.
    grep '"ph":"[BE]"' raw.json >pairs.json
    table --columns count,outermost,total,self pairs.json | sort >sums
    trace-callgraph -q pairs.json | table --columns count,outermost,total,self | sort | expect_same cat sums
    trace-slice -q --totals pairs.json | trace-filter -q --name 'Total *' |
        trace-fmt -q --fields name,args.count,dur | sed 's/^Total //' | sort >totals
    table --columns outermost,total pairs.json | tail -n +2 | sort | expect_same cat totals
}

@test "a trace, its call tree, its statistics and its tables give the same sums" {
    for_each_seed same_sums
}

obvious_outermost() {
    trace-filter -q -v --arg k=0 raw.json -o filtered
    trace-fmt -q --fields type,slice_id,parent_id,name,ts,dur,args.k raw.json | awk -F'\t' '
        $1 == "slice" { parent[$2] = $3; name[$2] = $4; start[$2] = $5; end[$2] = $5 + $6; kept[$2] = $7 != 0 }
        END {
            for (id in parent) if (kept[id]) {
                for (up = parent[id]; up != "-"; up = parent[up])
                    if (kept[up] && name[up] == name[id] && start[up] <= start[id] && end[up] >= end[id]) break
                if (up == "-") { count[name[id]]++; total[name[id]] += end[id] - start[id] }
            }
            for (key in count) print key "\t" count[key] "\t" total[key]
        }' | sort >expected
    table --columns outermost,total filtered | tail -n +2 | sort | expect_same cat expected
}

@test "outermost counts the slices that no remaining ancestor of their name contains" {
    for_each_seed obvious_outermost
}
