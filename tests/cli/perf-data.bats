#!/usr/bin/env bats
# perf.data, and the symbols that its addresses lead to.
load common
load samples
load perf

# Two samples of a program called app, which has main and work.
simple_script() {
    echo "build-id $(build_id app) $PWD/app"
    echo 'comm 0 7 7 app'
    map 0 7 app
    echo 'sample 10 7 7 0x5110 0x5010'
    echo 'sample 20 7 7 0x5010'
}

@test "every form of perf.data gives the same stacks, from a file and from a pipe" {
    build app main work
    for form in '' pipe compressed 'pipe compressed'; do
        # shellcheck disable=SC2086
        simple_script | record $form >perf.data
        stacks perf.data | expect_lines 'app;main 1' 'app;main;work 1'
        gzip <perf.data | stacks | expect_lines 'app;main 1' 'app;main;work 1'
    done
    trace-fmt --fields ts,self,pid,tid,cpu,thread,cat,name perf.data |
        expect_lines '10 1000 7 7 0 app cpu-clock work' '20 1000 7 7 0 app cpu-clock main'
}

@test "names are demangled without parameters; an unknown one is its library" {
    build lib.so _ZN3net6Socket4readEPci
    record >perf.data <<END
$(map 0 7 lib.so)
sample 10 7 7 0x5000 0x5800 0x9000
END
    stacks perf.data | expect_lines ':7;[unknown];[lib.so];net::Socket::read 1'
}

@test "mappings follow fork and exec, in the order of time and not of the file" {
    build shell prompt
    build tool crunch
    record >perf.data <<END
comm 0 7 7 shell
$(map 0 7 shell)
sample 60 8 8 0x5000
sample 20 8 8 0x5000
round
fork 10 8 7 8 7
exec 30 8 8 tool
$(map 50 8 tool)
fork 70 8 8 9 8
round
sample 80 8 9 0x5000
sample 90 7 7 0x5000
exit 95 8 8 8 8
sample 99 8 8 0x5000
END
    stacks --root thread,tid perf.data | expect_lines 'shell;7;prompt 1' 'shell;8;prompt 1' \
        'tool;8;crunch 2' 'tool;9;crunch 1'
}

@test "records of one time keep their order, whichever ring or round they came in" {
    {
        printf 'sample %s 0x5000\n' '10 1 1' '30 2 2' '50 3 3' '10 4 4' '30 5 5'
        echo round
        printf 'sample %s 0x5000\n' '30 6 6' '20 7 7' '60 8 8'
        printf '%s\n' round round round 'sample 70 9 9 0x5000'
    } | record >perf.data
    trace-fmt --raw --fields ts,tid perf.data | expect_lines '10 1' '10 4' '20 7' '30 2' '30 5' \
        '30 6' '50 3' '60 8' '70 9'
}

@test "a kernel address is named anew after a mapping that covers it" {
    echo 'ffffffff81000000 T _text' >kallsyms
    record >perf.data <<END
mmap 0 -1 0xffffffffc0000000 0x200 0 [disk]
sample 10 0 0 0xffffffffc0000010
mmap 20 -1 0xffffffffc0000000 0x200 0 [net]
sample 30 7 7 0xffffffffc0000010
END
    trace-fmt --kallsyms kallsyms --fields ts,name perf.data | expect_lines '10 [disk]' '30 [net]'
}

@test "the old program names addresses only until the new one runs" {
    build shell execve
    echo 'ffffffff81000000 T load_program' >kallsyms
    record >perf.data <<END
$(map 0 7 shell)
exec 10 7 7 tool
sample 20 7 7 0xffffffff81000010 0x5000
sample 30 7 7 0x5000
END
    stacks --kallsyms kallsyms perf.data |
        expect_lines 'tool;[unknown] 1' 'tool;execve;load_program 1'
}

@test "a rebuilt program gives its library and a note, until --symfs has the old one" {
    build app main work
    simple_script | record >perf.data
    mkdir -p "root/$PWD"
    cp app "root/$PWD"
    build app other names
    run -0 --separate-stderr stacks perf.data
    expect_lines 'app;[app] 1' 'app;[app];[app] 1' <<<"$output"
    # shellcheck disable=SC2154
    expect_in "$stderr" 'app: changed since the recording'
    stacks --symfs root perf.data | expect_lines 'app;main 1' 'app;main;work 1'
}

@test "a stripped program takes its names from a debug file of the same build only" {
    build app main work
    simple_script | record >perf.data
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all -R .dynsym --add-gnu-debuglink=app.debug app
    stacks perf.data | expect_lines 'app;main 1' 'app;main;work 1'

    local id
    id=$(build_id app)
    mkdir -p "root/$PWD" "root/usr/lib/debug/.build-id/${id:0:2}"
    cp app "root/$PWD"
    mv app.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
    stacks --symfs root perf.data | expect_lines 'app;main 1' 'app;main;work 1'

    build app.debug other names
    stacks perf.data | expect_lines 'app;[app] 1' 'app;[app];[app] 1'
}

@test "kernel names fit another boot, but for those of modules" {
    printf '%s\n' 'ffffffff91000000 T _text' 'ffffffff91000100 t idle' \
        'ffffffff91000200 T _etext' $'ffffffffd0000000 t flush\t[disk]' >kallsyms
    record >perf.data <<END
mmap 0 -1 0xffffffff81000000 0x200 0xffffffff81000000 [kernel.kallsyms]_text
mmap 0 -1 0xffffffffc0000000 0x200 0 [disk]
sample 10 0 0 0xffffffffc0000010 0xffffffff81000110
END
    stacks --kallsyms kallsyms perf.data | expect_lines 'swapper;idle;[disk] 1'
}

@test "anonymous memory is named by the JIT map, whose later lines win" {
    mkdir -p root/tmp
    printf '%s\n' '5000 100 old code' '0x5000 0x100 JS:*run a.js:1' >root/tmp/perf-7.map
    printf '%s\n' 'mmap 0 7 0x5000 0x1000 0 //anon' 'sample 10 7 7 0x5010 0x5200' | record >perf.data
    stacks --symfs root perf.data | expect_lines ':7;[perf-7.map];JS:*run a.js:1 1'
}

@test "a path that is no regular file is not opened" {
    mkfifo fifo
    printf '%s\n' "mmap 0 7 0x5000 0x1000 0 $PWD/fifo" 'sample 10 7 7 0x5010' | record >perf.data
    timeout 10 trace-callgraph perf.data | trace-fmt --folded | expect_lines ':7;[fifo] 1000'
}

@test "a --symfs or --kallsyms that is not there is a usage error" {
    record </dev/null >perf.data
    run -2 trace-callgraph --symfs nowhere perf.data
    expect_in "$output" '--symfs nowhere'
    run -2 trace-callgraph --kallsyms nowhere perf.data
    expect_in "$output" '--kallsyms nowhere'
}

@test "lost samples are told once, though perf counts them twice" {
    printf '%s\n' 'sample 10 7 7 1' 'lost 20 5' 'lost 30 6' 'total 0 11' | record >perf.data
    run -0 stacks perf.data
    expect_in "$output" ' 11 samples were lost'
}

@test "context switches become slices" {
    printf '%s\n' 'comm 0 7 8 worker' 'in 10 7 8' 'out 30 7 8' 'in 70 7 8' 'out 75 7 8' |
        record | fields_of sched ts,dur,pid,tid,cpu,name |
        expect_lines '10 20 7 8 0 worker' '70 5 7 8 0 worker'
}

@test "a killed recorder's file gives all that it holds, and exit 3" {
    build app main work
    simple_script | record killed >perf.data
    run -3 --separate-stderr stacks perf.data
    expect_lines 'app;main 1' 'app;main;work 1' <<<"$output"
    expect_in "$stderr" 'perf record did not finish'
}

@test "a file that is cut anywhere exits 3" {
    build app main work
    simple_script | record >whole.data
    for ((size = 8; size < $(stat -c %s whole.data); size += 23)); do
        head -c $size whole.data >perf.data
        run -3 trace-callgraph -o tree perf.data
    done
}

@test "the leaf is the sample's own address, whatever the chain starts with" {
    build app main precise skid
    echo 'ffffffff81000000 T interrupt' >kallsyms
    record precise >perf.data <<END
$(map 0 7 app)
sample 10 7 7 0x5210 0x5010 ip=0x5110
sample 20 7 7 0xffffffff81000010 0x5210 0x5010 ip=0x5110
sample 30 7 7 0x5110 0x5010 ip=0xffffffff81000010
sample 40 7 7 ip=0x5110
END
    trace-fmt --kallsyms kallsyms --fields stack perf.data |
        expect_lines 'main;precise' 'main;precise' 'main;precise;interrupt' 'precise'
}

@test "each thread that inherits a group has its own counts" {
    printf 'sample %s 0x5000 count=%s\n' '10 7 7' 100 '20 7 8' 30 '30 7 7' 150 '40 7 8' 70 |
        record pipe group | trace-fmt --fields tid,self | expect_lines '7 100' '8 30' '7 50' '8 40'
}

@test "the totals of --off-cpu keep the names of threads that have exited" {
    build app main work
    {
        echo 'comm 5 7 7 app' && map 6 7 app && echo 'exit 20 7 7 7 7'
        seq -f 'exit 30 9 9 %g 9' 100 1200
        printf '%s\n' round round round 'sample 0xffffffff00000000 7 7 0x5110 0x5010'
    } | record off-cpu | trace-fmt --fields ts,thread,stack | expect_lines '30 app main;work'
}

@test "a stripped program takes its names from .gnu_debugdata" {
    build app main work
    simple_script | record >perf.data
    objcopy --only-keep-debug app names
    xz names
    objcopy --strip-all -R .dynsym --add-section .gnu_debugdata=names.xz app
    stacks perf.data | expect_lines 'app;main 1' 'app;main;work 1'
}

@test "JIT code replaces the older code that it overlaps, wherever that starts" {
    mkdir -p root/tmp
    printf '%s\n' '5100 100 old' '5400 400 large' '5000 180 new' '5500 10 small' >root/tmp/perf-7.map
    {
        echo 'mmap 0 7 0x5000 0x1000 0 //anon'
        printf 'sample 10 7 7 %s\n' 0x5110 0x5190 0x5505 0x5510
    } | record | trace-fmt --symfs root --fields name | expect_lines new old small large
}

@test "a switch record says that a thread waits, and not why" {
    printf '%s\n' 'in 10 7 7' 'out 30 7 7' 'in 70 7 7' 'preempted 75 7 7' 'in 80 7 7' 'exit 90 7 7 7 7' |
        record command switch-events | fields_of state ts,dur,name,args.state,flags |
        expect_lines '10 20 running - -' '30 40 waiting - -' '70 5 running - -' \
            '75 5 runnable R+ -' '80 10 running - -'
}

@test "a tid that a fork gives out again belongs to the new thread from then on" {
    printf '%s\n' 'comm 1 5 7 first' 'in 10 5 7' 'exit 30 5 5 7 7' \
        'fork 40 6 6 7 6' 'comm 41 6 7 second' 'in 50 6 7' 'exit 55 6 6 7 7' |
        record command switch-events | fields_of state dur,pid,thread | expect_lines '20 5 first' '5 6 second'
}

@test "scheduler tracepoints give states and waits only if they show threads run again" {
    build app main nap lock
    cat >script <<END
$(map 0 7 app)
sample 10 7 7 0x5110 0x5010 payload=7,1,8
sample 90 8 8 payload=8,1,7
sample 95 7 7 0x5210 0x5010 payload=7,2,0
sample 99 0 0 payload=0,0,7
END
    record pipe tracepoint <script >perf.data
    fields_of state tid,ts,dur,name perf.data | grep '^7' |
        expect_lines '7 10 80 sleeping' '7 90 5 running' '7 95 4 blocked' '7 99 0 running'
    trace-callgraph -q --event off-cpu perf.data | trace-fmt --folded |
        expect_lines ':7;main;lock;[waiting] 4' ':7;main;nap;[waiting] 80' ':8;[waiting] 9'

    run -0 --separate-stderr trace-fmt --fields type < <(record pipe tracepoint command <script)
    expect_lines sample sample sample sample <<<"$output"
    expect_in "$stderr" '--switch-events'
}

@test "stacks at context switches are weighted by the time until the thread runs again" {
    build app main nap lock
    record command switch-events context-switches >perf.data <<END
$(map 0 7 app)
sample 10 7 7 0x5110 0x5010
out 11 7 7
in 811 7 7
sample 820 7 7 0x5210 0x5010
out 821 7 7
in 831 7 7
sample 840 7 7 0x5210 0x5010
preempted 841 7 7
in 846 7 7
out 850 7 7
in 853 7 7
sample 900 7 7 0x5210 0x5010
out 901 7 7
in 921 7 8
END
    trace-callgraph -q --event off-cpu perf.data | trace-fmt --folded |
        expect_lines ':7;[truncated];[waiting] 3' ':7;main;lock;[preempted] 5' \
            ':7;main;lock;[waiting] 30' ':7;main;nap;[waiting] 800'
    run -0 trace-callgraph -o tree perf.data
    expect_in "$output" '20 % of the waits (1 of 5) have no stack'
    trace-stat -q --tsv --columns total perf.data | matches -x $'nap\t800'
}

@test "a recording in which most call chains are broken says what to record" {
    build app main work
    { map 0 7 app && seq -f 'sample %g 7 7 0x5110 0x9999' 30 && echo 'sample 40 7 7 0x5110 0x5010'; } |
        record >perf.data
    run -0 --separate-stderr stacks perf.data
    expect_lines ':7;[unknown];work 30' ':7;main;work 1' <<<"$output"
    expect_in "$stderr" '96 % of the call chains (30 of 31)'
    expect_in "$stderr" '--call-graph dwarf'
}

# Records with perf itself, where this machine allows it.
real_record() {
    HOME=$PWD perf record -q -o perf.data "$@" >/dev/null || skip 'perf cannot record this here'
    HOME=$PWD perf script -i perf.data >perf.txt
}

@test "a real recording has the samples and stacks of perf script" {
    real_record -z -g -F 10000 -- sh -c 'seq 300000 | sort -r | gzip'
    for input in perf.data perf.txt; do
        HOME=$PWD trace-fmt --fields tid,thread,cat,self,stack $input >$input.lines
    done
    local samples
    samples=$(wc -l <perf.txt.lines)
    ((samples > 0 && samples == $(wc -l <perf.data.lines)))
    (($(comm -12 <(sort perf.data.lines) <(sort perf.txt.lines) | wc -l) * 100 >= samples * 97))
}

@test "call chains whose user part is deferred are refused, with advice" {
    printf 'PERFILE2\x10\0\0\0\0\0\0\0\x16\0\0\0\0\0\x08\0' >deferred
    run -2 trace-fmt deferred
    expect_in "$output" 'deferred, which only perf can read'
}
