#!/usr/bin/env bats
# Every text reader takes files as people save them.
load common

write_clean_files() {
    printf '%s\n' '[{"ph":"X","name":"café","ts":1.5,"dur":2},' '{"ph":"i","name":"b","ts":2}]' >json
    printf '{"t": %s, "thd": "7", "type": "%s", "tag": "café"}\n' 1.5 '{' 2.5 '}' >grpc
    printf '%s\n' 'main;café 3' 'main 2' >folded
    printf '%b\n' 'app 7 1.500000: 1 cycles:' '\t10 café (/bin/app)' '\t20 main (/bin/app)' >perf
    printf '%s\n' '# tracer: nop' ' app-7 [000] .... 1.500000: tracing_mark_write: B|7|café' \
        ' app-7 [000] .... 2.500000: tracing_mark_write: E|7' >ftrace
    printf '%b\n' '# ninja log v5' '0\t120\t1700000000\tcafé.o\tabc' >ninja
    cp "$DATA/pipe.strace" strace
    printf '%s\n' '@[' '    café+1' '    main+2' ']: 3' >bpftrace
    cp "$DATA/threads.speedscope.json" speedscope
}

# resave FORM: standard input in that form.
resave() {
    case $1 in
    mark) printf '\xef\xbb\xbf' && cat ;;
    crlf) sed 's/$/\r/' ;;
    unterminated) head -c -1 ;;
    blank-lines) printf '\n \n' && cat && printf '\n\n' ;;
    log-line) echo '[12:00:01] tracing is on' && cat ;;
    latin1) iconv -f UTF-8 -t LATIN1 ;;
    powershell) sed 's/$/\r/' | iconv -f UTF-8 -t UTF-16 ;;
    xz | bzip2 | zip) "$1" -q ;;
    esac
}

@test "each form of each format gives the clean file's result" {
    write_clean_files
    for format in json grpc folded perf ftrace ninja strace bpftrace speedscope; do
        trace-fmt "$format" >want
        grep -q café want
        for form in mark crlf unterminated blank-lines log-line latin1 powershell xz bzip2 zip; do
            echo "$format, $form"
            resave "$form" <"$format" | trace-fmt | diff want -
        done
    done
}

@test "spaces after strace's lines, and frame indexes with a point, do no harm" {
    sed 's/$/  /' "$DATA/pipe.strace" | trace-fmt | expect_same trace-fmt "$DATA/pipe.strace"
    sed 's/"frame":1/&.0/g' "$DATA/threads.speedscope.json" | trace-fmt | expect_same trace-fmt "$DATA/threads.speedscope.json"
}

@test "a first folded stack may be longer than what recognition looks at" {
    { seq -f 'a_function_with_a_long_name_%g' -s ';' 15000 | tr '\n' ' ' && echo 7; } >stacks
    for form in mark log-line; do
        resave "$form" <stacks | trace-fmt --folded >got
        cmp got stacks
    done
}

@test "a folded count with a comma is not guessed at" {
    run -3 trace-fmt --folded <<<$'a;b 1,500\na;c 2'
    expect_in "$output" ':1: skipped this line: its count has a comma'
    expect_in "$output" 'a;c 2'
}

@test "a log line that passes for a folded stack is pointed out" {
    run -0 trace-fmt --folded <<<$'Listening on port 8080\na;b 2'
    expect_in "$output" '"Listening on port" is read as a stack'
    trace-fmt --folded <<<$'Web Content 8\nWeb Content;b 2' 2>&1 |
        expect_lines 'Web Content 8' 'Web Content;b 2'
}

@test "an ftrace header above nothing readable is damage, not an empty trace" {
    run -3 trace-fmt <<<$'# tracer: nop\n app-7 [000] .... 1,500000: tracing_mark_write: B|7|a'
    expect_in "$output" ':2: not a line of ftrace'
    run -0 trace-fmt <<<$'starting\n# tracer: nop'
}
