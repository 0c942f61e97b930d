#!/usr/bin/env bats
# bpftrace's maps of stacks as input.
load common

@test "an entry is a sample of its map, under its other keys" {
    trace-fmt --folded "$DATA/offcpu.bpftrace" |
        expect_lines 'café;main;read;entry_SYSCALL_64;schedule 1200' 'swapper/0;idle 30'
    trace-fmt --fields cat "$DATA/offcpu.bpftrace" | uniq | expect_lines us
}

@test "the kernel's stack is above the user's, whichever key comes first" {
    printf '%s\n' '@[sh, ' '    read+20' '    main+31' ', ' '    schedule+44' '    entry_SYSCALL_64+91' ']: 2' |
        trace-fmt --folded | expect_lines 'sh;main;read;entry_SYSCALL_64;schedule 2'
}

@test "every form of a frame is read" {
    local frame want
    while IFS='|' read -r frame want; do
        printf '@[\n%b\n\n]: 1\n' "$frame" | trace-fmt --fields name,file,line | expect_lines "$want"
    done <<'END'
    0x7f12ab|0x7f12ab - -
    ffffffff81001234|ffffffff81001234 - -
    add+4|add - -
flush_left+4|flush_left - -
7f12ab|7f12ab - -
    operator+(int, int)+12|operator+(int, int) - -
        work+12@/src/a.c:7|work /src/a.c 7
    [inlined] step@/src/a.h:3|step /src/a.h 3
\tffffffff81001234 do_mmap+1|do_mmap - -
\t7f12ab f(int)+9 (/lib/libc (deleted))|f(int) - -
END
}

@test "an empty stack counts, and other maps and text are skipped" {
    run -0 trace-fmt --folded <<<$'@calls[sh]: 9\n@total: 4\n@[]: 5\n@[, sh]: 6\n@[\n    f+1\n]: 7'
    expect_in "$output" $'[unknown] 5\nf 7\nsh 6'
    expect_in "$output" '2 lines that are not part of the trace'
}

@test "an entry that is cut, or has no plain value, is damage" {
    run -3 trace-fmt --folded <<<$'@[\n    f+1\n]: count 2, average 3, total 6\n@[\n    g+1\n]: 1\n@[\n    h+1'
    expect_in "$output" ':3: skipped this stack: its value is not a count'
    expect_in "$output" ':7: skipped this stack: it is cut short'
    expect_in "$output" 'g 1'
}

@test "no entry is lost where the text is cut into chunks" {
    awk 'BEGIN { for (i = 0; i < 40000; i++) printf "@[\n    leaf_function+%d\n    main+1\n]: 1\n", i }' |
        trace-fmt --folded | expect_lines 'main;leaf_function 40000'
}
