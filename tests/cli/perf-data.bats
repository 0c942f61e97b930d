#!/usr/bin/env bats
# perf.data, and the symbols that its addresses lead to.
load common
load samples

# Builds a program whose code starts at offset 0x1000 of the file, with 0x100 bytes a function.
build() {
    local output=$1 name
    shift
    for name; do
        printf '.globl %s\n.type %s, %%function\n%s: .skip 0x100\n.size %s, 0x100\n' \
            "$name" "$name" "$name" "$name"
    done >code.s
    rm -f "$output"
    cc -shared -nostdlib -Wl,--build-id,-Ttext=0x11000,-zmax-page-size=4096 -o "$output" code.s
}

build_id() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# Prints the line that maps the code of a program at 0x5000, at a time and for a pid.
map() {
    local offset
    offset=$(objdump -h "$3" | awk '$2 == ".text" { print $6 }')
    echo "mmap $1 $2 0x5000 0x1000 0x$offset $PWD/$3"
}

record() {
    "$TRACEPIPE_BUILD/tests/generate-perf-data" "$@"
}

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

@test "a recording that needs DWARF unwinding is refused with advice" {
    record dwarf </dev/null >perf.data
    run -2 trace-callgraph perf.data
    expect_in "$output" 'DWARF'
    expect_in "$output" 'perf script'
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
