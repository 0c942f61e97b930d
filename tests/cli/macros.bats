#!/usr/bin/env bats
# tracepipe/trace.h in each language, compiler and mode.

load common
load record

STRICT=(-O2 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror)

# Compiles macros.c as C and as C++, with gcc and with clang, and runs a check on each object.
for_each_compiler() {
    local check=$1 compiler
    shift
    for compiler in 'gcc -std=c11' 'clang -std=c11' 'g++ -std=c++17 -xc++' \
        'clang++ -std=c++17 -xc++ -Wold-style-cast -Wzero-as-null-pointer-constant'; do
        $compiler "${STRICT[@]}" "$@" -I"$ROOT/libtrace/include" -c "$PROGRAMS/macros.c"
        "$check"
    done
}

MAIN_ARGS='{"detail":"a.txt:3","big":18446744073709551615,"real":0.5,"text":"a.txt","int":-4}'

records_everything() {
    build c++ macros macros.o
    ./macros | expect_lines 0
    trace-record -o t -- ./macros | expect_lines 3
    trace-fmt --strict --fields type,depth,cat,name,flags,args t | grep ^slice |
        sed 's/,"max_rss".*/}/' |
        expect_lines \
        'slice 3 io send important -' 'slice 2 io verbose pair - -' \
        'slice 1 - verbose scope - {"yes":true}' "slice 0 - main - $MAIN_ARGS" \
        'slice 0 - request async -' 'slice 0 - tail important -' \
        'slice 0 command macros - {"exit":0}'
    trace-fmt --fields name,flags,thread,file,line,args t | grep -E '^(ready|queue)' | expect_lines \
        "ready important the thread $PROGRAMS/macros.c $(line_of '"ready"') -" \
        "queue - the thread $PROGRAMS/macros.c $(line_of '"queue"') {\"value\":7}"
    trace-fmt --fields type,cat,name,id t | grep job | expect_lines \
        'flow pool job 0xffffffffffffffff' 'flow pool job 0xffffffffffffffff'
}

line_of() {
    grep -n "$1" "$PROGRAMS/macros.c" | cut -d: -f1
}

@test "every macro records, and evaluates its arguments only then" {
    for_each_compiler records_everything
}

records_low_levels() {
    run -1 grep verbose macros.o
    build c++ macros macros.o
    trace-record -- ./macros 2>/dev/null | trace-fmt --strict --fields depth,name,args |
        sed -n 1,2p | expect_lines '1 send -' "0 main $MAIN_ARGS"
}

@test "TRACEPIPE_MAX_LEVEL takes out a scope with its end and its arguments" {
    for_each_compiler records_low_levels -DTRACEPIPE_MAX_LEVEL=1
}

has_no_trace() {
    run -1 grep -E 'tracepipe_|verbose|queue' macros.o
    c++ -o macros macros.o
    ./macros | expect_lines 0
}

@test "TRACEPIPE_DISABLE leaves nothing" {
    for_each_compiler has_no_trace -DTRACEPIPE_DISABLE
    for_each_compiler has_no_trace -DTRACEPIPE_DISABLE -O0
}

has_probes() {
    c++ -o macros macros.o
    ./macros | expect_lines 0
    readelf --notes macros | awk '$1 == "Name:" { print $2 }' | sort | uniq -c | sed 's/^ *//' |
        grep -v ' end$' | expect_lines '6 arg' '1 async_begin' '1 async_end' '5 begin' \
        '1 counter' '1 detail' '1 flow_in' '2 flow_out' '2 mark' '1 thread_name'
}

# bats test_tags=native
@test "TRACEPIPE_USDT makes each site a probe, and needs no library" {
    for_each_compiler has_probes -DTRACEPIPE_USDT
}

@test "the program in tracepipe(3) works" {
    sed -n '/^#include <stdio.h>/,/^\.Ed/p' "$ROOT/man/tracepipe.3" | sed '$d; s/\\e/\\/' >lines.c
    build cc lines "${STRICT[@]}" lines.c
    printf 'a\nb\n' >two
    trace-record -- ./lines two | trace-fmt --fields name,args | sed 's/,"max_rss".*/}/' | expect_lines \
        'count lines {"detail":"two","lines":2}' 'total {"value":2}' 'lines {"exit":0}'
}
