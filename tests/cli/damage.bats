#!/usr/bin/env bats
# Input that is cut or has a flipped bit. `make test` tries a sample, `make test-slow` every byte.
# bats file_tags=native
load common
load ../faults/sweeps

@test "a cut or flipped stream is damage to every tool" {
    local tools=(trace-sort trace-slice trace-fmt 'trace-fmt --json' trace-filter trace-callgraph
        trace-link trace-critical trace-report trace-stat "trace-diff $IN/sliced.trace"
        "trace-sql select(count(*))from(slice)")
    run -0 "$ROOT/tests/faults/sweep-tools.sh" $((SAMPLED ? 101 : 1)) "$IN/sliced.trace" "${tools[@]}"
    tally "$output" 'runs of the tools on a damaged stream'
}

@test "a large stream keeps what lies before a cut and around a flipped block" {
    "$TRACEPIPE_BUILD/tests/generate-json" shuffled 100000 | trace-sort -o whole.trace
    trace-fmt --raw whole.trace >whole
    local middle=$(($(wc -c <whole.trace) / 2))
    head -c $middle whole.trace >cut.trace
    cat cut.trace <(printf '!!') <(tail -c +$((middle + 3)) whole.trace) >flipped.trace
    set +o pipefail
    for name in cut flipped; do
        run -3 sh -c "trace-sort $name.trace | trace-slice | trace-fmt --json >$name.json"
        json_verify -q <$name.json
        run -3 trace-fmt --raw $name.trace -o $name.txt
        [ "$(grep -c '"ph":"X"' $name.json)" = "$(wc -l <$name.txt)" ]
    done
    local before after
    before=$(wc -l <cut.txt) after=$(($(wc -l <flipped.txt) - before))
    ((before > 15000 && after > 15000 && before + after >= 100000 - 32768))
    cat <(head -n "$before" whole) <(tail -n $after whole) | cmp - flipped.txt
    head -n "$before" whole | cmp - cut.txt
}

@test "every cut of gzip and zstd is told, whatever is inside, and no flip changes the result untold" {
    for file in "$IN"/*.*; do
        ((!SAMPLED)) || [[ $file == */lines.json ]] || continue
        for compress in gzip zstd; do
            $compress <"$file" >"${file##*/}.$compress"
            damage cut "${file##*/}.$compress"
            none_where 'status == 0 || !is_told || (at >= 4 && status != 3)'
            damage flip "${file##*/}.$compress"
            [ "$(awk '$2 == 0 { print $3 }' outcomes | sort -u | wc -l)" -le 1 ]
        done
    done
}

@test "no cut or flip of an archive, xz or bzip2 changes the result untold" {
    cp "$IN"/{lines,object}.json .
    tar -b1 -czf both.tgz ./*.json
    zip -q both.zip ./*.json
    xz -k lines.json
    bzip2 -k lines.json
    # Each trace gives three events, and the object one more for its member.
    for pair in both.tgz:7 both.zip:7 lines.json.xz:3 lines.json.bz2:3; do
        for kind in cut flip; do
            damage $kind "${pair%:*}"
            none_where "status == 0 ? events != ${pair#*:} : !is_told"
        done
    done
    tar -b1 -cf both.tar ./*.json
    STRIDE=64 damage cut both.tar
    none_where 'status == 0 || !is_told'
}

@test "every cut of a format that has an end is told, and keeps what came before" {
    for name in sliced.trace object.json v8.cpuprofile head.cpuprofile threads.speedscope saved.statistics file.data compressed.data; do
        damage cut "$IN/$name"
        # Without its final newline a file is whole.
        local whole
        whole=$(sed -z '$s/\n$//' "$IN/$name" | wc -c)
        none_where "at < $whole && (status == 0 || !is_told || (at > 40 && status != 3))"
        none_where 'events < before'
    done
}

@test "every cut of a pprof profile that takes what a sample refers to is told" {
    STRIDE=1 damage cut "$IN/cpu.pprof"
    none_where "at < $(wc -c <"$IN/cpu.pprof") && at > 12 && (status == 0 || !is_told)"
}

@test "no cut or flip of a trace.dat crashes or hangs a tool, and every cut is told" {
    head -n 6 "$IN/kernel.ftrace" | sed 's/\[001\]/[000]/' | "$TRACEPIPE_BUILD/tests/generate-trace-dat" >kernel.dat
    # Each try starts a process, so the sample is thinner.
    STRIDE=97 damage cut kernel.dat
    none_where "at < $(wc -c <kernel.dat) && (status == 0 || !is_told)"
    STRIDE=97 damage flip kernel.dat
    none_where 'status != 0 && !is_told'
}

@test "JSON events that are cut are told; a cut between two is not damage" {
    for name in array.json lines.json latency.grpc; do
        damage cut "$IN/$name"
        local ends
        ends=$(LC_ALL=C awk '{ at += length + 1; ends = ends "|" at "|" at - 1 "|" at - 1 - /[],]$/ }
            END { print "/^(" substr(ends, 2) ")$/" }' "$IN/$name")
        none_where "at > 1 && (status == 0) != (at ~ $ends)"
        none_where 'events < before || (status != 0 && !is_told)'
    done
}

@test "records with a length are cut unnoticed only between two" {
    for pair in packets.pftrace:3 pipe.data:7; do
        damage cut "$IN/${pair%:*}"
        [ "$(awk '$2 == 0' outcomes | wc -l)" -le "${pair#*:}" ]
        none_where 'events < before || (status != 0 && !is_told) || (at >= 8 && status == 2)'
    done
}

@test "a text that is cut inside a line is damage, unless what is left is a whole line" {
    local whole_lines=(
        'kernel.ftrace ^#|^ *$|prio=[0-9]+( [a-z_=0-9]*)?$|tracing_mark_write:'
        'samples.perf ^\s*$|\)$|^app 7(/8 .001. 5(.000100.*|[.0-9]*))?$'
        'stacks.folded ^$| [0-9]+$'
        'pipe.strace ^$|>$|= [?]$|(---|\+\+\+)$|^17.* execve.* = 0 ?$'
        'offcpu.bpftrace ^$|\]: [0-9]+$|^@[a-z]*$|^Attaching 2 ?$'
        'build.ninja ^#|^$|^([^\t]+\t){4}[0-9a-f]+$')
    for pair in "${whole_lines[@]}"; do
        damage cut "$IN/${pair%% *}"
        none_where 'status != 0 && !is_told'
        LC_ALL=C awk -v RS='\0' 'NR == FNR { text = $0; RS = "\n"; next }
            $2 == 0 { line = substr(text, 1, $1); sub(/^.*\n/, "", line); print line }' \
            "$IN/${pair%% *}" outcomes >untold
        run -1 grep -vP "${pair#* }" untold
    done
}

@test "a last line without a newline is cut if it lacks what the others have" {
    run -3 trace-fmt <(head -n 5 "$IN/samples.perf" | head -c -1)
    expect_in "$output" 'ends within a call chain'
    run -3 trace-fmt <(head -n 5 "$IN/kernel.ftrace" | head -c -17)
    expect_in "$output" 'cut or unknown form of tracing_mark'
    printf 'app-7 [000] 1.5: %s\n' vfs_read schedule | head -c -1 | trace-fmt --fields name | expect_lines vfs_read schedule
    run -2 trace-stat <<<'{"version": 1'
}

@test "no flipped bit crashes or hangs a reader, and every failure has a message" {
    for file in "$IN"/*.*; do
        damage flip "$file"
        none_where 'status != 0 && !is_told'
    done
}

@test "a cut database is refused" {
    trace-sql --db whole.db '' "$IN/array.json"
    for bytes in 50 100 20000 -16384; do
        head -c $bytes whole.db >cut.db
        run -2 trace-sql --db cut.db 'select count(*) from slice'
        expect_in "$output" cut.db
    done
}
