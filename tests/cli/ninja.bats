#!/usr/bin/env bats
# Reading a .ninja_log.
# shellcheck disable=SC2154 # bats sets stderr
load common
load types

# Writes a log with a line for each "START END OUTPUT COMMAND".
log() {
    local start end output command line
    echo '# ninja log v5'
    for line; do
        read -r start end output command <<<"$line"
        printf '%s\t%s\t1700000000\t%s\t%s\n' "$start" "$end" "$output" "$command"
    done
}

@test "steps take the lowest lane that is free" {
    log '0 4 b.o b' '4 6 c.o c' '5 7 d.o d' '0 9 a.o a' '9 12 app e' >in
    only slice ts,dur,tid,depth,flags,name --strict in | expect_lines '0 4000000 1 0 - b.o' \
        '4000000 2000000 1 0 - c.o' '5000000 2000000 3 0 - d.o' '0 9000000 2 0 - a.o' \
        '9000000 3000000 1 0 - app'
}

@test "only the last build is read, be it shorter or longer" {
    log '0 5 a.o a' '5 9 app e' '0 2 b.o b' >in
    only slice name in | expect_lines b.o
    log '0 5 a.o a' '5 9 app e' '0 20 a.o a' >in
    only slice dur,name in | expect_lines '20000000 a.o'
}

@test "a step with several outputs counts once" {
    log '0 5 p.c gen' '0 5 p.h gen' '0 5 a.o a' >in
    only slice name,args in | sort | expect_lines 'a.o -' 'p.c {"outputs":["p.c","p.h"]}'
}

@test "CRLF, a byte-order mark and a line on top change nothing" {
    { printf '\xef\xbb\xbf$ cat .ninja_log\n'; log '0 5 a.o a' '5 9 app e' | sed 's/$/\r/' | head -c -2; } >in
    only slice dur,name in | expect_lines '5000000 a.o' '4000000 app'
}

@test "a cut line is damage" {
    { log '0 5 a.o a'; printf '5\t9\t17'; } >in
    run -3 --separate-stderr only slice name in
    expect_lines a.o <<<"$output"
    expect_in "$stderr" 'in:3: not a step'
}

# The same for "START END MTIME OUTPUT", where MTIME counts milliseconds from a fixed day.
dated_log() {
    local start end mtime output line
    echo "# ninja log v$1"
    for line in "${@:2}"; do
        read -r start end mtime output <<<"$line"
        [ "$mtime" = none ] && mtime=0 || mtime=$((1700000000123000000 + mtime * 1000000))
        printf '%s\t%s\t%s\t%s\t%s\n' "$start" "$end" "$mtime" "$output" "$start$end"
    done
}

steps() {
    dated_log "$@" | only slice name | sort | xargs
}

@test "a rewritten log gives its last build whole" {
    [ "$(steps 5 '2 305 303 f' '1 154 154 c' '305 400 399 app' '0 52 50 a')" = 'a app c f' ]
    [ "$(steps 5 '2 305 303 f' '0 90 9088 c' '90 200 9200 app' '0 52 50 a')" = 'app c' ]
    [ "$(steps 5 '0 90 9088 c' '2 305 303 f')" = c ]
}

@test "a rebuild is not joined to a shorter build before it" {
    [ "$(steps 5 '0 55 54 a' '3 305 305 f' '1 603 915 slow')" = slow ]
    [ "$(steps 7 '0 55 0 a' '3 305 3 f' '1 603 401 slow')" = slow ]
}

@test "a build starts before the first output that it repeats" {
    [ "$(steps 5 '0 500 500 a.o' '500 900 900 app' '0 3000 8000 slow.o' '3000 3400 8400 app')" = 'app slow.o' ]
    [ "$(steps 7 '0 500 0 a.o' '500 900 500 app' '0 3000 5000 slow.o' '3000 3400 8000 app')" = 'app slow.o' ]
}

@test "a step that left its output alone is placed by the step that waited for it" {
    [ "$(steps 5 '900 1200 6200 app' '0 900 900 gen' '0 950 950 old' '1200 1300 6300 test')" = 'app gen test' ]
    [ "$(steps 5 '0 50 50 gen' '0 900 900 old' '0 200 1000 gen' '1 300 5300 b')" = 'b gen' ]
}

@test "a doubt about the last build is reported with its cause, and a plain log has none" {
    told() { dated_log "$@" | trace-fmt -o out 2>&1; }
    expect_in "$(told 5 '0 90 9088 c' '2 305 303 f' '0 52 50 a')" 'as after cmake'
    expect_in "$(told 5 '0 50 50 a' '50 90 90 b' '0 30 4000 a' '1 300 5300 b')" 'a is left out as an earlier build'
    expect_in "$(told 5 '0 90 none a' '0 50 none b')" 'mtimes tell no builds apart'
    [ -z "$(told 5 '2 305 303 f' '1 154 154 c' '305 400 399 app')" ]
    [ -z "$(told 5 '0 500 500 a.o' '500 900 900 app' '0 3000 8000 slow.o' '3000 3400 8400 app')" ]
    [ -z "$(told 5 '0 50 50 a.o' '0 90 90 b.o' '0 30 4000 a.o' '1 300 5300 b.o')" ]
}

@test "newer logs date a step by its start, unless it is a restat rule" {
    [ "$(steps 7 '0 900 5000 long' '0 100 0 old' '1 50 5001 short' '50 300 5300 restat')" = 'long restat short' ]
    [ "$(steps 7 '0 900 5900 long' '0 100 100 old' '1 50 5050 short')" = 'long short' ]
}

@test "steps whose mtime lies stay in their build" {
    [ "$(steps 5 '0 50 -90000 copy' '50 80 80 a' '80 90 none test' '80 200 200 b')" = 'a b copy test' ]
    [ "$(steps 5 '80 200 200 b' '0 50 -90000 copy' '200 290 none test' '50 80 80 a')" = 'a b copy test' ]
    [ "$(steps 5 '0 50 50 gen' '50 80 80 a' '0 30 50 gen' '1 90 5090 b')" = 'b gen' ]
    [ "$(steps 5 '80 200 7000 stripped' '0 80 80 a' '0 50 50 b')" = 'a b stripped' ]
}

@test "regenerating build.ninja is no part of a build" {
    [ "$(steps 5 '0 80 80 a' '1 46 9000 build.ninja' '0 50 50 b')" = 'a b' ]
    [ "$(steps 5 '0 80 80 a' '1 46 5046 build.ninja' '1 90 5140 a')" = a ]
}

@test "the mtimes put the log on the clock of other traces" {
    echo '{"traceEvents":[{"ph":"X","name":"cc","ts":0,"dur":1}],"beginningOfTime":1700000000183000}' >cc.json
    dated_log 5 '0 50 47 a' '50 200 200 b' >v5
    dated_log 7 '0 50 0 a' '50 200 50 b' >v7
    # Windows counts tenths of microseconds, from 978296800 s after 1970.
    printf '# ninja log v5\n50\t200\t7217032003230000\tb\t1\n' >windows
    for log in v5 v7 windows; do
        only slice ts,name $log cc.json | grep -v a | sort -n | expect_lines '50000000 b' '60000000 cc'
    done
}

@test "a CMake build directory gives each compiler's trace inside its step, and no probes" {
    printf 'cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_library(l a.c b.c)\n' >CMakeLists.txt
    echo 'int a;' >a.c
    echo 'int b;' >b.c
    cmake -B build -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-ftime-trace -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    ninja -C build
    cmake build
    cp build/CMakeFiles/l.dir/a.c.json build/CMakeFiles/*/CompilerIdC/
    trace-filter --cat ninja build | only slice name | sort | expect_lines CMakeFiles/l.dir/{a,b}.c.o libl.a
    trace-filter --name ExecuteCompiler build | only slice input | sort | expect_lines build/CMakeFiles/l.dir/{a,b}.c.json
    # The kernel's mtimes lag by up to a tick of 10 ms.
    only slice input,name,ts,dur build | awk -F'\t' '
        $2 ~ /a\.c\.o$/ { from = $3; to = $3 + $4 + 1e7 }
        $1 ~ /a\.c\.json$/ && $2 == "ExecuteCompiler" { start = $3; end = $3 + $4 }
        END { exit !(from <= start && end <= to) }'
}
