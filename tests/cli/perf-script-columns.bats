#!/usr/bin/env bats
# The columns that `perf script -F` can add, and the text of perf's relatives.
load common
load samples

@test "no column before or after a lone frame is part of its name" {
    local frame='     55d000001154 add<void (int)>+0x1b' before after
    while IFS='|' read -r before after; do
        for library in ' (/opt/a (deleted))' ''; do
            [[ -n $library ]] || before=${before% (*}
            printf "app 7 1.000001: 5 cycles:P: $before%s$after\n" "$frame$library" |
                trace-fmt --input-format perf-script --fields name | expect_lines 'add<void (int)>'
        done
    done <<'END'
|
    7f0000001000|
    7f0000001000 table+0x8 (/opt/a)|
    7f0000001000     10268100142 OP LOAD LVL L1 hit                 41               0|
  call                  |
| ABI:2    AX:0x1    BX:0x2 
| ilen: 3 insn: 48 89 e5
| 0x5510/0x5520/P/-/-/0  0x5530/0x5540/M/-/-/2 
| f+0x1/g+0x2/P/-/-/0 
|        1a2b3000 4K 2M
| \t IPC: 0.50 (5/10) 
END
}

@test "what follows a call chain is no frame" {
    for trailer in '        1a2b3000' '        1a2b3000 4K' ' ABI:2    AX:0x1 ' ' ilen: 3 insn: 48 89 e5' \
        $'\n|3        total += 1;' $'\n\twork+8:\n\t000055d000001154\tinsn: 48 89 e5' \
        $'\napp 7 1.000001: \tmetric: 0.50 insn per cycle'; do
        printf 'app 7 1.000001: 5 cycles: \n\t%16s work (/a)\n\t%16s main (/a)\n%s\n' 1a 2b "$trailer" |
            stacks --strict | expect_lines 'app;main;work 1'
    done
}

@test "the time of day and a guest's numbers are no part of the thread" {
    for header in 'app 7 [002] 2024-05-01 12:00:00.000001' 'VM: 1234 VCPU:001 app 7 [002]'; do
        printf '%s 1.000001: 5 cycles: \n\t%16s work (/a)\n\n' "$header" 1a |
            trace-fmt --fields thread,tid,cpu,ts | expect_lines 'app 7 2 1000001000'
    done
}

@test "a tracepoint's text is not taken for a frame, and may precede one" {
    trace-fmt --fields name,args.payload <<'END' | expect_lines '- ptr ffff888012345678 size 4' 'kfree n=1'
app 7 [000] 1.000001: kmem:kfree: ptr ffff888012345678 size 4
app 7 [000] 1.000002: kmem:kfree: n=1 ffffffff81000010 kfree+0x1 ([kernel.kallsyms])
END
}

@test "the leaf's source line is the sample's" {
    {
        printf 'app 7 1.000001: 5 cycles: \n\t%16s add\n  sum.h:3 (inlined)\n' 1a
        printf '\t%16s main (/a)\n  main.c:9\n\n' 1a
        printf 'app 7 1.000002: 5 cycles: \n\t%16s add (/a)\n  ??:0\n\t%16s main (/a)\n  main.c:9\n\n' 1a 2b
        printf 'app 7 1.000003: 5 cycles:  %16s add (/a)\n  sum.h:4 insn: 48 89\n' 1a
    } >perf.txt
    trace-fmt --fields stack,file,line perf.txt |
        expect_lines 'main;add sum.h 3' 'main;add - -' 'add sum.h 4'
}

@test "simpleperf's tabs, and frames without indentation" {
    printf 'Worker\t41 [002] 8.100200:\t\t250 cpu-clock:u:\n%16s\tmix(int) (/l.so)\n%16s\tloop() (/l.so)\n\n' a1 a2 |
        trace-fmt --fields thread,tid,self,cat,stack | expect_lines 'Worker 41 250 cpu-clock:u loop();mix(int)'
    printf 'dd 7 1.00000%s: 5 cycles:\nffffffff8104f45a read ([kernel.kallsyms])\n4005b1 main (/a)\n\n' 1 2 |
        stacks | expect_lines 'dd;main;read 2'
}

@test "the totals of --off-cpu come at the last real time" {
    printf 'app 7 %s: \n\t              1a f (/a)\n\n' '1.000001: 5 cycles' '18446744069.414584: 900 offcpu-time' |
        trace-fmt --fields ts,self,cat | expect_lines '1000001000 5 cycles' '1000001000 900 offcpu-time'
}

@test "one thread's samples and switches are one thread, and no state is invented" {
    trace-fmt --fields type,pid,tid,name <<'END' | grep -v ^meta | sort -u >threads
app 8 0.000010: PERF_RECORD_SWITCH IN
app 8 0.000020: 5 cycles:                1a f (/a)
app 8 0.000030: PERF_RECORD_SWITCH OUT
app 8 0.000040: PERF_RECORD_SWITCH IN
END
    expect_lines 'sample -1 8 f' 'state -1 8 running' 'state -1 8 waiting' <threads
}

@test "the tracepoints of one process give no states, and say what to record" {
    local switch='sched:sched_switch: prev_comm=app prev_pid=8 prev_prio=120 prev_state=S ==> next_comm=other next_pid=9 next_prio=120'
    printf "app 8 [001] 0.0000%s: $switch\n" 10 30 50 >perf.txt
    run -0 --separate-stderr trace-fmt --fields type perf.txt
    expect_lines sample sample sample <<<"$output"
    # shellcheck disable=SC2154
    expect_in "$stderr" '--switch-events'

    sed -i '1a app 8 [001] 0.000020: PERF_RECORD_SWITCH IN
        2a app 8 [001] 0.000045: PERF_RECORD_SWITCH IN' perf.txt
    fields_of state ts,dur,tid,name perf.txt | grep sleeping | head -2 |
        expect_lines '10000 10000 8 sleeping' '30000 15000 8 sleeping'
}
