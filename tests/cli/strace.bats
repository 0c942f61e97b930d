#!/usr/bin/env bats
# The text of strace as input.
load common

# show FIELDS: those fields of the calls and signals on standard input.
show() {
    trace-sort | trace-fmt --fields "type,$1" | grep -v ^meta | cut -f 2-
}

@test "calls are slices and signals instants, each on its thread" {
    show ts,dur,pid,tid,cat,name <"$DATA/pipe.strace" | sed 's/^1700000000000//' | expect_lines \
        '100000 20000 7 7 syscall execve' '200000 5000 7 7 syscall openat' '300000 19000 7 7 syscall clone' \
        '400000 10000 7 7 syscall write' '310000 108000 7 8 syscall read' '500000 - 7 8 signal SIGALRM' \
        '600000 - 7 8 syscall exit' '610000 - 7 8 exit exited with 0' '700000 3000 7 7 syscall brk'
    trace-fmt --fields process,thread "$DATA/pipe.strace" | uniq | expect_lines 'café café'
}

@test "a call has its arguments, from both halves, its path, its result and its error" {
    trace-filter --name openat --name read --name brk "$DATA/pipe.strace" | show args | expect_lines \
        '{"arguments":"AT_FDCWD, \"a) = 1\", O_RDONLY","path":"a) = 1","result":-1,"error":"ENOENT"}' \
        '{"arguments":"3, \"x\", 64","result":1}' '{"arguments":"NULL","result":"0x55e1591b8000"}'
    echo '7 read(3</etc/a b>, "", 1) = 4<pipe:[9]> <0.5>' | show args.path,args.result,args.detail | expect_lines '/etc/a b 4 <pipe:[9]>'
}

@test "every form of the columns before a call is read" {
    local columns want
    while IFS='|' read -r columns want; do
        echo "${columns}close(3) = 0 <0.000002>" | show ts,dur,tid,thread | expect_lines "$want"
    done <<'END'
|0 2000 0 -
7     |0 2000 7 -
7<a b> 01:00:01 |3601000000000 2000 7 a b
[pid     7<sh>] 00:00:01.500000 |1500000000 2000 7 sh
1700000000 |1700000000000000000 2000 0 -
7     1700000000.000000001 (+     0.000100) |1700000000000000001 2000 7 -
     0.000100 [  3] [00007f0012345678] |100000 2000 0 -
END
}

@test "times go on past midnight, add up under -r, and never nest two calls" {
    printf '%s close(3) = 0 <0.25>\n' 23:59:59 23:59:59 00:00:00 | show ts,depth |
        expect_lines '86399000000000 0' '86399250000000 0' '86400000000000 0'
    printf '7     %s close(3) = 0 <0.25>\n' 0.0 0.5 1.0 | show ts | expect_lines 0 500000000 1500000000
    run -0 trace-fmt --fields depth,name <<<$'open("a", 0) = 3\nclose(3) = 0'
    expect_in "$output" 'strace -T records them'
    expect_in "$output" $'0\topen\n0\tclose'
}

@test "a call that was killed is an instant, and one that still runs is unfinished" {
    show name,dur,flags <<'END' | expect_lines 'read - -' 'killed by SIGKILL - -' 'pause 0 unfinished'
7 00:00:01 read(3,  <unfinished ...>
7 00:00:03 <... read resumed> <unfinished ...>) = ?
7 00:00:04 +++ killed by SIGKILL +++
8 00:00:05 pause( <detached ...>
END
}

@test "a thread's execve returns under its leader's pid" {
    trace-filter --name execve <<'END' | show tid,dur,args.path,flags | expect_lines '7 2000000000 /bin/true -'
8 00:00:01 execve("/bin/true", [], NULL <unfinished ...>
7 00:00:02 +++ superseded by execve in pid 8 +++
7 00:00:03 <... execve resumed>) = 0 <2.0>
END
}

@test "the program's own output may lie between lines and within them" {
    show tid,name,args.result <<'END' | expect_lines '7 write 8' '8 close 0'
[pid 7] 00:00:01 write(2, "f(x\nsay\n", 8f(x
say
) = 8 <0.1>
print(1) = 1 is what it says
no newline[pid 8] 00:00:02 close(3) = 0 <0.1>
END
    printf '%s\n' '00:00:01 close(3) = 0 <0.1>' '00:00:02 wait4(8, f(x) = 1' 'NULL) = 8 <0.2>' |
        show name,dur,args.result | expect_lines 'close 100000000 0' 'wait4 200000000 8'
}

@test "with -z, the second half of a call has no start" {
    printf '%s\n' '7 00:00:01 close(3 <unfinished ...>' ')    = 0 <0.1>' | show name,dur,flags | expect_lines 'close 100000000 -'
}

@test "a line without a pid is the task's that is left, or the one that names the file" {
    show tid,name <<'END' | tail -n 1 | expect_lines '8 close'
00:00:01 fork() = 8 <0.1>
[pid 7] 00:00:02 exit_group(0) = ?
00:00:03 close(3) = 0 <0.1>
END
    echo 'close(3) = 0 <0.1>' >calls.4711
    trace-fmt --fields pid,tid calls.4711 | expect_lines '4711 4711'
}

@test "a line that lost its start or its end is damage" {
    run -3 trace-stat <<<$'7 00:00:01 close(3) = 0 <0.1>\n7 00:00:02 read(3, "a\n7 00:00:03 close(3) = 0 <0.1>\n:04 close(3) = 0 <0.1>'
    expect_in "$output" ':2: skipped this line: its call has no result'
    expect_in "$output" ':4: skipped this line: it has the end of a call, but no start'
}

@test "a first line that is cut after a number is damage, and no folded stack" {
    run -3 trace-stat <(printf '1700000000.000100 read(3, "a", 1')
    expect_in "$output" ':1: skipped this line: its call has no result'
}
