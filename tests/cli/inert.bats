#!/usr/bin/env bats
# Text from a trace or a file's name stays text in every output and message.
load common

FILE=$'=<b>\e[1m\xe9.json'
FIELDS=name,cat,pid,thread,process,input,args.key
TEXT='"=1+1\u001b[2J\u0007\u009b<b>\u0027|[a](b)"'

write_trace() {
    sed "s/TEXT/${TEXT//\\/\\\\}/g" >"$FILE" <<'EOF'
[{"ph":"M","name":"thread_name","pid":TEXT,"args":{"name":TEXT}},
{"ph":"M","name":"process_name","pid":TEXT,"args":{"name":TEXT}},
{"ph":"X","name":TEXT,"cat":TEXT,"pid":TEXT,"ts":1,"dur":5,"args":{"key":TEXT,TEXT:1}}]
EOF
}

# Runs a tool on the trace. All that it prints is in "out": UTF-8, with no control character.
inert() {
    echo "$*"
    "$@" "$FILE" >out 2>&1 || [ $? = 1 ]
    grep -q '1+1' out
    iconv -f UTF-8 -t UTF-8 out >/dev/null
    expect_none '[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\xc2[\x80-\x9f]'
}

expect_none() {
    ! LC_ALL=C grep -aP "$1" out
}

# Gives the options to each tool that prints tables, and checks for what must not appear.
tables() {
    for report in --busy --by=$FIELDS; do
        inert trace-stat "${@:2}" "$report"
        expect_none "$1"
    done
    inert trace-diff "${@:2}" "$DATA/jobs.json" --fail-over 1%
    expect_none "$1"
    inert trace-sql "${@:2}" 'select name, category from slice'
    expect_none "$1"
}

@test "no output or message holds a terminal escape" {
    write_trace
    for format in --fields=$FIELDS --json --jsonl --folded --tree; do
        inert trace-fmt "$format"
    done
    for report in --paths --histogram '--fail-if=max>1ns' --json --tsv; do
        inert trace-stat "$report"
    done
    tables '\x1b'
    run -2 trace-fmt "missing$FILE"
    expect_in "$output" '\x1b[1m'
}

@test "no cell of CSV is a formula" {
    write_trace
    tables '(^|,)"?=' --csv
    inert trace-fmt --csv --fields $FIELDS
    expect_none '(^|,)"?='
}

@test "no name or title is markup" {
    write_trace
    tables '^\|.*(<b>|[^\\]\[a)' --markdown
    for format in --html --svg; do
        inert trace-fmt "$format" --title "$FILE"
        expect_none '[=\w]<b>'
    done
    # A timeline's names are compressed, so the browser's tests check those.
    trace-fmt --timeline --title "$FILE" "$FILE" >out
    expect_none '[=\w]<b>'
    inert trace-diff --html "$FILE"
    expect_none '[=\w]<b>'
}

@test "a quote in a name is data to SQL" {
    write_trace
    trace-sql --tsv "select count(*) as n from slice where name like '%''|%'" "$FILE" |
        expect_lines n 1
}
