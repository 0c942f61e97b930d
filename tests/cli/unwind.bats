#!/usr/bin/env bats
# The unwinder, on stacks that are worked out by hand. Each function takes 0x100 bytes from 0x5000.
load common
load samples
load perf

# function_of NAME INSTRUCTION...: prints a function for the assembler.
function_of() {
    printf '.balign 0x100\n.type %s, %%function\n%s:\n' "$1" "$1"
    printf '%s\n' "${@:2}" '.balign 0x100' ".size $1, 0x100"
}

# The same, with call frame information.
described() {
    function_of "$1" .cfi_startproc "${@:2}" '.balign 0x100' .cfi_endproc
}

# Assembles standard input into app.
link_for() {
    "$1-linux-gnu-as" -o code.o
    "$1-linux-gnu-ld" -shared --build-id --eh-frame-hdr -Ttext=0x11000 -zmax-page-size=4096 -o app code.o
}

x86_program() {
    {
        described start '.cfi_undefined rip' nop
        described outer "sub \$16, %rsp" '.cfi_def_cfa_offset 24'
        described framed 'push %rbp' '.cfi_def_cfa_offset 16' '.cfi_offset rbp, -16' \
            'mov %rsp, %rbp' '.cfi_def_cfa_register rbp'
        described leaf nop
        function_of bare nop
        # The kernel left the stack pointer at rsp + 8, and the pc at rsp + 16.
        described sigreturn .cfi_signal_frame '.cfi_escape 0x0f, 3, 0x77, 8, 0x06' \
            '.cfi_escape 0x10, 16, 2, 0x77, 16' nop
        # The expression that linkers give the PLT.
        described plt '.cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22' nop
        described stuck '.cfi_def_cfa_offset 0' '.cfi_offset rip, 0' nop
    } | link_for x86_64
}

arm64_program() {
    {
        described start '.cfi_undefined x30' nop
        described framed 'stp x29, x30, [sp, -32]!' '.cfi_def_cfa_offset 32' '.cfi_offset x29, -32' \
            '.cfi_offset x30, -24' 'mov x29, sp'
        described leaf nop
        function_of sigreturn nop 'mov x8, 139' 'svc 0'
    } | link_for aarch64
}

# Each line of input is "REGISTERS|STACK|EXPECTED". JIT code lies at 0x9000.
expect_stacks() {
    local registers stack expected
    : >expected
    {
        map 0 7 app
        echo 'mmap 0 7 0x9000 0x1000 0 //anon'
        while IFS='|' read -r registers stack expected; do
            echo "sample 10 7 7 ip=${registers##*,} registers=$registers${stack:+ stack=$stack}"
            echo "$expected" >>expected
        done
    } | record dwarf "$@" >perf.data
    mkdir -p root/tmp "root/$PWD"
    cp app "root/$PWD"
    echo '9000 100 jit' >root/tmp/perf-7.map
    trace-fmt -q --symfs root --fields stack perf.data | diff expected -
}

@test "x86-64: calls, frame pointers, signals, the PLT and JIT code" {
    x86_program
    expect_stacks <<'END'
0,0x8000,0x5300|0x5110,0,0,0x5010|start;outer;leaf
0,0x8000,0x5100|0x5010|start;outer
0,0x8000,0x5300|0x5200,0,0,0x5010|start;outer;leaf
0x8010,0x8000,0x5300|0x5210,0,0x8020,0x5210,0,0x5010|start;framed;framed;leaf
0,0x8000,0x5300|0x5501,0,0x8020,0x5100,0x5010|start;outer;sigreturn;leaf
0,0x8000,0x5606|0x5010|start;plt
0,0x8000,0x560b|7,0x5010|start;plt
0x8008,0x8000,0x9010|0,0x8018,0x9020,0,0x5110,0,0,0x5010|start;outer;jit;jit
0x8000,0x8000,0x9010|0x8010,0x5410,0,0x5010|start;bare;jit
END
}

@test "x86-64: a stack that cannot be finished hangs under [truncated], with no made-up caller" {
    x86_program
    expect_stacks <<'END'
0,0x8000,0x5300|0x5110,0,0|[truncated];outer;leaf
0,0x8000,0x5300||[truncated];leaf
0,0x8000,0x5300|0x777777|[truncated];leaf
0,0x8000,0x777777|0x5010|[truncated];[unknown]
0x8000,0x8000,0x5210|0x8000,0x5210|[truncated];framed;framed
0x8000,0x8000,0x9010|0x8000,0x9020|[truncated];jit;jit
0,0x8000,0x5700|0x5701|[truncated];stuck;stuck
0x7000,0x8000,0x5210|0x5010,0x5010|[truncated];framed
END
    run -0 trace-callgraph -o tree perf.data
    expect_in "$output" '100 % of the stacks (8 of 8) could not be unwound'
}

@test "arm64: the link register, signed addresses, signals and JIT code" {
    arm64_program
    local signal_frame
    signal_frame=$(printf '0,%.0s' {1..69})0x5010,0x8300,0x5200
    expect_stacks arm64 <<END
0,0x5010,0x8000,0x5200|0|start;leaf
0x8000,0x5110,0x8000,0x5200|0,0x5010,0,0|start;framed;leaf
0x8000,0x5555,0x8000,0x5110|0,0x002a000000005010,0,0|start;framed
0,0x5304,0x8000,0x5200|$signal_frame|start;leaf;sigreturn;leaf
0x8000,0,0x8000,0x9010|0x8020,0x5110,0,0,0,0x5010,0,0|start;framed;jit
0,0x5210,0x8000,0x5200|0|[truncated];leaf;leaf
END
}

@test "arm64: a chain of frame pointers gains the caller of a leaf from the link register" {
    arm64_program
    record arm64 >perf.data <<END
$(map 0 7 app)
sample 10 7 7 0x5200 0x5010 registers=0x5110
sample 20 7 7 0x5110 0x5010 registers=0x5210
sample 30 7 7 0x5200 0x5110 0x5010 registers=0x5110
END
    trace-fmt --fields stack perf.data | expect_lines 'start;framed;leaf' 'start;framed' 'start;framed;leaf'
}

@test "the kernel's chain goes on where the copy ends, while functions keep frame pointers" {
    x86_program
    record dwarf >perf.data <<END
$(map 0 7 app)
sample 10 7 7 0x5210 0x5210 0x5210 0x5010 registers=0x8000,0x8000,0x5210 stack=0x8100,0x5210
sample 20 7 7 0x5210 0x5210 0x5110 0x5010 registers=0x8000,0x8000,0x5210 stack=0x8100,0x5210
END
    trace-fmt -q --fields stack perf.data |
        expect_lines 'start;framed;framed;framed' '[truncated];outer;framed;framed'
}

@test "outside a runtime with JIT code, a frame pointer is not trusted without a description" {
    x86_program
    { map 0 7 app && echo 'sample 10 7 7 ip=0x5400 registers=0x8000,0x8000,0x5400 stack=0,0x5010'; } |
        record dwarf >perf.data
    run -0 --separate-stderr stacks perf.data
    expect_lines ':7;[truncated];bare 1' <<<"$output"
    # shellcheck disable=SC2154
    expect_in "$stderr" "most end in $PWD/app, whose call frame information is missing"
}

@test "a file of another build is not used to unwind" {
    x86_program
    printf '%s\n' "build-id 0123456789 $PWD/app" "$(map 0 7 app)" \
        'sample 10 7 7 ip=0x5300 registers=0,0x8000,0x5300 stack=0x5010' | record dwarf >perf.data
    stacks -q perf.data | expect_lines ':7;[truncated];[app] 1'
}

@test "every form of perf.data unwinds alike, on any number of threads" {
    x86_program
    { map 0 7 app && seq -f 'sample %g 7 7 ip=0x5300 registers=0,0x8000,0x5300 stack=0x5110,0,0,0x5010' 900; } |
        sed '0~100a round' >script
    for form in '' pipe compressed; do
        record dwarf $form <script >perf.data
        stacks -j1 perf.data | expect_lines ':7;start;outer;leaf 900'
        stacks -j4 perf.data | expect_lines ':7;start;outer;leaf 900'
    done
}

@test "stacks of another processor are refused with advice" {
    record dwarf riscv </dev/null >perf.data
    run -2 trace-callgraph perf.data
    expect_in "$output" 'other than x86-64 and arm64'
    expect_in "$output" 'perf script'
}
