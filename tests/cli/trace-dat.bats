#!/usr/bin/env bats
# trace-cmd's trace.dat as input. generate-trace-dat makes the files from ftrace text.
# bats file_tags=native
load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    "$TRACEPIPE_BUILD/tests/generate-ftrace" 20000 >busy.txt
    "$TRACEPIPE_BUILD/tests/generate-trace-dat" <busy.txt >busy.dat
}

show() {
    trace-fmt --fields type,ts,dur,tid,thread,cpu,name,args "$@" | grep -v ^meta
}

# dat 'CPU MICROSECONDS EVENT'...: a file of those events, all of thread 7. Other lines pass as they are.
dat() {
    local cpu time event line
    for line; do
        read -r cpu time event <<<"$line"
        [[ $line == CPU:* ]] && echo "$line" && continue
        printf '  app-7 [%03d] 1.%06d: %s\n' "$cpu" "$time" "$event"
    done | "$TRACEPIPE_BUILD/tests/generate-trace-dat"
}

@test "both versions give what trace-cmd's own text gives, from a file, a pipe or gzip" {
    local file=$BATS_FILE_TMPDIR/busy.dat
    trace-cmd report -N -t "$file" >report.txt
    show "$file" | expect_same show report.txt
    gzip -1 <"$file" | show | expect_same show report.txt
    # To learn the size of a page, trace-cmd convert mounts tracefs if it may, and leaves it mounted.
    local drop=()
    ((EUID != 0)) || drop=(setpriv --bounding-set=-sys_admin --inh-caps=-sys_admin)
    "${drop[@]}" trace-cmd convert --file-version 7 --compression zstd -i "$file" -o v7.dat 2>/dev/null >&2
    show v7.dat | expect_same show report.txt
}

@test "calls of function_graph are slices, also when only their exits were written" {
    dat '0 10 funcgraph_entry: 0' '0 11 funcgraph_entry: 1' '0 13 funcgraph_exit: 1 2000' \
        '0 15 funcgraph_exit: 0 5000' '1 40 funcgraph_exit: 1 3000' '1 50 funcgraph_exit: 0 20000' |
        trace-filter --type slice | trace-fmt --fields ts,dur,stack | expect_lines \
        '1000011000 2000 level_0;level_1' '1000010000 5000 level_0' \
        '1000037000 3000 level_0;level_1' '1000030000 20000 level_0'
}

@test "lost events are counted" {
    dat '0 1 tracing_mark_write: a' 'CPU:0 [LOST 12 EVENTS]' '0 2 tracing_mark_write: b' >lossy.dat
    run -0 trace-fmt lossy.dat
    expect_in "$output" '12 events were lost'
}

# overwrite FILE OFFSET BYTES
overwrite() {
    printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "a damaged page costs the rest of its CPU, and a damaged record only itself" {
    dat '0 1 tracing_mark_write: a' '0 200000 tracing_mark_write: b' '1 2 tracing_mark_write: c' >whole.dat
    # The headers take two pages. The first edit is to a page's length, the second to a record's type.
    cp whole.dat page.dat
    overwrite page.dat $((3 * 4096 + 9)) '\xff'
    run -3 trace-fmt --fields name page.dat
    expect_in "$output" "page.dat:8208: skipped the rest of a CPU's records"
    [ "$(grep -cx '[abc]' <<<"$output")" = 2 ]
    cp whole.dat record.dat
    overwrite record.dat $((2 * 4096 + 20)) '\x63'
    run -3 trace-fmt --fields name record.dat
    expect_in "$output" 'record.dat:8208: skipped a record: the file does not describe its type'
    [ "$(grep -cx '[bc]' <<<"$output")" = 2 ]
}

@test "a cut file is damage, and the library's words stay out of the output" {
    head -c 10000 "$BATS_FILE_TMPDIR/busy.dat" >cut.dat
    run -3 trace-fmt cut.dat -o events.txt
    expect_in "$output" 'File possibly truncated'
    [ ! -s events.txt ]
}

@test "a crash of the library is damage" {
    dat '0 1 tracing_mark_write: a' >in.dat
    # With a page size of zero, the library divides by it.
    overwrite in.dat 14 '\0\0\0\0'
    run -3 trace-fmt in.dat
    expect_in "$output" 'in.dat:0: skipped the rest: libtracecmd crashed'
}

@test "no tool loads the library before it meets such a file" {
    run -1 matches tracecmd <(ldd "$(command -v trace-stat)")
}
