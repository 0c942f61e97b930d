# Makes a small input of every format in the current directory, from setup_file.

make_json_inputs() {
    printf '%s\n' '{"ph":"B","name":"load \"a\" é","pid":1,"tid":2,"ts":1.5,"args":{"l":[{"k":"}"},2]}}' \
        '{"ph":"X","name":"_ZN3net4readEv","pid":1,"tid":2,"ts":2,"dur":10}' \
        '{"ph":"C","name":"queue","pid":1,"ts":3,"args":{"n":25}}' '{"ph":"E","pid":1,"tid":2,"ts":20}' >lines.json
    sed '1s/^/[/; $!s/$/,/; $s/$/]/' lines.json >array.json
    sed '1s/^/{"traceEvents":/; $s/$/,"otherData":{"v":[1]}}/' array.json >object.json
    printf '{"t":%s,"thd":"0x7f","type":"%s","tag":"call","file":"a.c","line":7,"imp":0}\n' \
        1.25 '{' 1.5 . 2.75 '}' >latency.grpc
    echo '{"nodes":[{"id":1,"callFrame":{"functionName":"(root)"},"children":[2]},
        {"id":2,"callFrame":{"functionName":"f"}}],"startTime":5,"endTime":90,"samples":[2,2],"timeDeltas":[10,20]}' >v8.cpuprofile
    cp "$ROOT/tests/cli/data/threads.speedscope.json" threads.speedscope
    printf '%s\n' '{"ph":"i","name":"C:\Users\new","ts":1,"args":{"loss":NaN,"l":[inf,],}}' \
        $'{"ph":"i","name":"a\tb\\ud83d\\u00e9","ts":2,"pid":1.0}' >python.json
    echo '{"head":{"functionName":"(root)","id":1,"hitCount":0,"children":[{"functionName":"","url":"a.js","lineNumber":2,"id":2}]},
        "startTime":1,"endTime":2,"samples":[2,2],"timestamps":[1000010,1000020]}' >head.cpuprofile
    trace-stat --json array.json -o saved.statistics
}

make_text_inputs() {
    cp "$ROOT/tests/cli/data/handoff.ftrace" kernel.ftrace
    cp "$ROOT"/tests/cli/data/{pipe.strace,offcpu.bpftrace} .
    printf '%s\n' 'main;read 12' 'main;parse line;scan 340' 'main 5' >stacks.folded
    printf '# ninja log v5\n0\t120\t1700\ta.o\tc0ffee0123456789\n5\t300\t1800\tb.o\tdecade0123456789\n' >build.ninja
    for time in 5.000100 5.000200; do
        printf 'app 7/8 [001] %s: 1000 cpu-clock: \n\t 4011a0 work+0x10 (/bin/app)\n\t 401020 main+0x2a (/bin/app)\n\n' $time
    done >samples.perf
}

make_binary_inputs() {
    local generate=$TRACEPIPE_BUILD/tests/generate script
    printf '.globl %s\n.type %s, %%function\n%s: .skip 0x100\n' _ZN3net4readEv{,,} main{,,} |
        cc -x assembler -shared -nostdlib -Wl,--build-id,-Ttext=0x11000,-zmax-page-size=4096 -o app -
    script="comm 0 7 7 app
mmap 0 7 0x5000 0x1000 0x$(objdump -h app | awk '$2 == ".text" { print $6 }') $PWD/app
sample 10 7 7 0x5010 0x5110
round
sample 20 7 7 0x5110
build-id $(readelf -n app | awk '/Build ID/ { print $3 }') $PWD/app"
    "$generate-perf-data" <<<"$script" >file.data
    "$generate-perf-data" compressed <<<"$script" >compressed.data
    "$generate-perf-data" pipe <<<"$script" >pipe.data
    "$generate-protobuf" >packets.pftrace <<'END'
1{ 60{ 1:2 4{ 1:10 2:11 5:"main" } } }
1{ 8:100 10:1 11{ 9:1 11:2 23:"outer" 4{ 10:"key" 6:"value" } } }
1{ 50z{ 1{ 8:200 10:1 11{ 9:3 11:2 23:"mark" } } } }
1{ 8:900 10:1 11{ 9:2 11:2 } }
END
    "$generate-protobuf" <"$ROOT/tests/cli/data/go-like.pprof.txt" >cpu.pprof
    trace-slice array.json -o sliced.trace
}

make_inputs() {
    make_json_inputs
    make_text_inputs
    make_binary_inputs
}
