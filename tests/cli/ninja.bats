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

@test "the example lists a build's longest steps" {
    log '0 4 b.o b' '0 9 a.o a' '9 16 app e' >.ninja_log
    "$ROOT/examples/longest-build-steps.sh" . 2 | awk 'NR > 1 { print $3, $NF }' | expect_lines '9.00ms a.o' '7.00ms app'
}
