#!/usr/bin/env bats
# trace-record's samples and waits, on a program without frame pointers.
load common
load record
load samples

setup_file() {
    export SAMPLED=$BATS_FILE_TMPDIR/sampled
    cc -O2 -g -fomit-frame-pointer -pthread -Wl,--build-id -o "$SAMPLED" "$PROGRAMS/sampled.c"
}

teardown() {
    touch stop
    [[ -z ${server-} ]] || kill "$server"
}

# Records to the file t, where this machine allows it.
sample() {
    run --separate-stderr trace-record -o t "$@"
    # shellcheck disable=SC2154
    [[ $stderr != *'kernel refuses'* ]] || skip "$stderr"
    ((status == 0))
}

# total EVENT NAME: the nanoseconds in and below a function.
total() {
    trace-stat -q --tsv --event "$1" --columns total t | awk -v name="$2" '$1 == name { print $2 }'
}

# Fails unless the first number is within 5 % of the second.
expect_near() {
    ((100 * $1 >= 95 * $2 && 100 * $1 <= 105 * $2)) || {
        echo "$1 is not near $2" >&2
        return 1
    }
}

@test "stacks reach their root through libc, the vdso, a signal and a thread, with inlined frames" {
    sample --sample=2000 -- "$SAMPLED" burn
    stacks -q t >folded
    matches '^sampled;_start;.*;main;burn;stir[; ]' folded
    matches ';main;ask_time;read_clock;.*clock_gettime[^;]*;' folded
    matches ';main;.*raise;.*;on_signal;burn;stir[; ]' folded
    matches -E '^sampled;[^;]*(clone|thread_start|libc).*;worker;burn;stir[; ]' folded
    run ! matches 'truncated.*;\(burn\|ask_time\)' folded
    run ! matches 'open sesame' t

    local line
    line=$(grep -n 'the hot line' "$PROGRAMS/sampled.c" | cut -d: -f1)
    trace-stat -q --tsv --by name,file,line --sort self t | cut -f1-3 | tr '\t' ' ' |
        matches -x "stir $PROGRAMS/sampled.c $line"
    trace-callgraph -q t | trace-fmt --pprof | trace-fmt --fields name,file,line | tr '\t' ' ' |
        matches -x "stir $PROGRAMS/sampled.c $line"
}

@test "--no-inline, --unwind fp and --function-starts" {
    sample --sample --no-inline -- "$SAMPLED" deep
    stacks -q t | matches ';descend;burn '
    run ! matches stir <(stacks -q t)

    cc -O2 -g -fno-omit-frame-pointer -pthread -o framed "$PROGRAMS/sampled.c"
    sample --sample --unwind fp --inline -- ./framed deep
    stacks -q t | matches ';main;\(descend;\)\{101\}burn;stir '

    strip -o bare "$SAMPLED"
    sample --sample --function-starts -- ./bare deep
    trace-stat -q --tsv --sort self t | sed -n 2p | cut -f1 |
        expect_lines "[bare+$(nm "$SAMPLED" | sed -n 's/^0*\(.*\) t burn$/0x\1/p')]"
}

@test "a stack deeper than the copy is truncated, and that is reported" {
    sample --sample -- "$SAMPLED" deep
    stacks -q t | matches '^sampled;\[truncated\];descend;.*;burn;stir '
    expect_in "$stderr" 'could not be unwound to their root'
    expect_in "$stderr" 'beyond the copy of the stack'
}

# bats test_tags=native
@test "perf's own recording unwinds to the same stacks" {
    HOME=$PWD perf record -q -o perf.data --call-graph dwarf -- "$SAMPLED" burn ||
        skip 'perf cannot record this here'
    stacks -q perf.data | matches '^sampled;_start;.*;main;.*;on_signal;burn;stir[; ]'
    stacks -q --no-inline perf.data | matches ';main;burn '
}

@test "Go is unwound by its frame pointers, and named even if it is stripped" {
    cat >main.go <<'END'
package main

//go:noinline
func grow(n int) (list []*int) {
	for i := 0; i < n; i++ {
		list = append(list, new(int))
	}
	return
}

func main() { grow(1500000) }
END
    HOME=$PWD GOCACHE=${GOCACHE:-$BATS_FILE_TMPDIR/go} go build -ldflags=-s -o app main.go
    sample --sample -- ./app
    stacks -q t >folded
    matches '^app;runtime.goexit;runtime.main;main.main;main.grow' folded
    awk '{ all += $NF } /truncated/ { cut += $NF } END { exit cut * 20 > all }' folded
}

@test "each wait has its stack and length, and with the CPU's time they make up the thread's" {
    sample --sample --waits -- "$SAMPLED" wait
    local name ns
    while read -r name ns; do
        expect_near "$(total wall "$name")" "$ns"
    done <<<"$output"
    ((${#lines[@]} == 3 && $(total off-cpu nap) > 190000000 && $(total cpu-clock waiter) < 60000000))
    stacks -q t | matches ';waiter;nap;.*;\[waiting\] 1$'
    trace-callgraph -q t | trace-fmt --fields cat | uniq | expect_lines wall
    trace-stat -q --tsv t | expect_same trace-stat -q --tsv --event wall t
    trace-filter --event wall t | trace-stat -q --tsv | expect_same trace-stat -q --tsv t
    fields_of state name t | sort -u | grep -v runnable | expect_lines running waiting
}

# bats test_tags=native
@test "--waits names the setting when the kernel refuses" {
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip 'the kernel allows more or less here'
    local drop=()
    ((EUID != 0)) || drop=(setpriv --bounding-set=-all)
    run -125 "${drop[@]}" trace-record --waits -o t -- touch ran
    expect_in "$output" 'kernel.perf_event_paranoid'
    [[ ! -e ran ]]
}

@test "-p samples old, new and sleeping threads of a process whose program is deleted" {
    cp "$SAMPLED" server
    ./server serve >ready &
    local pid=$!
    await test -s ready
    rm server
    sample --sample --waits -p $pid --duration 300ms
    stacks -q t >folded
    matches ';worker;burn;stir[; ]' folded
    matches '^server;_start;.*;main;.*;\[waiting\] ' folded
    (($(fields_of sample tid t | sort -u | wc -l) > 3))
    (($(total off-cpu sleeper) >= 295000000))
    touch stop
    wait $pid
}

@test "-p finds the files of a process with another root directory" {
    mkdir jail
    cc -O2 -g -static -pthread -o jail/server "$PROGRAMS/sampled.c"
    unshare --root jail /server || skip 'this user cannot change a root'
    unshare --root jail /server serve >ready &
    local pid=$!
    await test -s ready
    sample -p $pid --duration 100ms
    touch jail/stop
    stacks -q t | matches ';worker;burn;stir[; ]'
    wait $pid
}

@test "a recording of a process ends with the process, or at a signal" {
    sleep 0.2 &
    sample -p $!
    "$SAMPLED" serve >/dev/null &
    trace-record -p $! -o u &
    local recorder=$!
    await test -s u
    kill -TERM $recorder
    wait $recorder
    trace-fmt --strict u >/dev/null
}

@test "--duration ends a command, which counts as success" {
    run -0 timeout 10 trace-record --duration 50ms -o t -- sleep 30
    trace-fmt --fields type,args.signal t | matches -x $'slice\t15'
}

@test "bad uses of the sampling options are refused" {
    while IFS='|' read -r options message; do
        # shellcheck disable=SC2086
        run -125 trace-record -o t $options
        expect_in "$output" "$message"
    done <<'END'
-p 1 -- true|not both
-p 0|no process
-p 2147483647|No such process
--sample --unwind lbr -- true|dwarf or fp
--no-inline -- true|need --sample
--duration 0s -- true|more than 0
END
}

@test "a program that is overwritten as it ends does not end the recording" {
    cp "$SAMPLED" app
    sample --sample -- sh -c './app burn; : >app'
    (($(fields_of sample thread t | grep -c app) > 50))
}

@test "a JIT map that is written at exit names the earlier samples" {
    sample --sample -- "$SAMPLED" jit
    rm "$output"
    stacks -q --strict t | matches '^sampled;_start;.*;main;.*compiled;burn;stir[; ]'
}

# bats test_tags=native
@test "debug files come from debuginfod only when DEBUGINFOD_URLS is set" {
    local id
    id=$(readelf -n "$SAMPLED" | awk '/Build ID/ { print $3 }')
    mkdir -p "served/buildid/$id"
    cp "$SAMPLED" "served/buildid/$id/debuginfo"
    strip -o bare "$SAMPLED"
    python3 -u -m http.server --bind 127.0.0.1 --directory served 0 >log 2>&1 3>&- &
    server=$!
    await matches 'port [0-9]' log
    export DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
    sample --sample -- ./bare deep
    run ! matches GET log
    DEBUGINFOD_URLS=http://127.0.0.1:$(sed -n 's/.* port \([0-9]*\) .*/\1/p' log) sample --sample -- ./bare deep
    stacks -q t | matches ';descend;burn;stir '
}
