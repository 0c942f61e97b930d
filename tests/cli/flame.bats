#!/usr/bin/env bats
# The flame graphs, in headless Chromium. Any console message or request fails a test.
load common

browse() {
    timeout 300 node "$BATS_TEST_DIRNAME/browser/flame.js" "$@"
}

write_markup() {
    echo '</script><script>console.log(1)</script>;<!--<script>;<img src=x onerror=console.log(2)> 1' \
        >markup.folded
}

@test "the page zooms, searches and inverts" {
    printf '%s\n' 'main;parse 10' 'main;parse;alloc 30' 'main;parse;lex 20' 'main;draw 15' \
        'main;draw;alloc 25' >run.folded
    trace-fmt --html run.folded -o page.html
    trace-callgraph --invert run.folded | trace-fmt --html -o inverted.html
    echo 'main;added;first 900' | cat - run.folded | trace-fmt --html -o other.html
    browse explore page.html
}

@test "the page serves long names, narrow frames, waits and a narrow dark window" {
    local long
    long=$(printf 'x%.0s' {1..2000})
    {
        printf '%s\n' "main;${long}_first 4000" "main;${long}_second 2600" 'main;read;[waiting] 2000' \
            'main;GET /api/users/;api/users 1000' 'no weight'
        printf 'main;caller%d;tiny 1\n' {1..400}
    } >awkward.folded
    run -3 trace-fmt --html awkward.folded -o page.html
    browse awkward page.html
}

@test "the page switches between time and calls" {
    echo '[{"ph":"X","pid":1,"name":"main","ts":0,"dur":10000},
        {"ph":"X","pid":1,"name":"slow","ts":1,"dur":6000},
        {"ph":"X","pid":1,"name":"quick","ts":7000,"dur":1000},
        {"ph":"X","pid":1,"name":"quick","ts":8500,"dur":1000}]' | trace-fmt --html -o page.html
    browse weights page.html
}

@test "markup in names and the title stays text in the page" {
    write_markup
    trace-fmt --html --title '</title><b>&amp;' markup.folded -o page.html
    browse markup page.html
}

@test "markup and what XML forbids stay text in the picture" {
    write_markup
    trace-fmt --svg --title $'<a>&\x01\xef\xbf\xbe' markup.folded -o picture.svg
    browse picture picture.svg
}

@test "the page serves half a million nodes" {
    seq -w 0 99999 | sed -E 's/(.)(.)(.)(.)(.)/a\1;b\2;c\3;d\4;e\5;x;y;z;leaf 1/' >large.folded
    trace-fmt --html large.folded -o page.html
    browse large page.html
}

@test "the differential page shows what grew, shrank and vanished" {
    printf '%s\n' 'main;grew 20' 'main;shrank 20' 'main;vanished 10' >old.folded
    printf '%s\n' 'main;grew 59' 'main;shrank 10' 'main 1' >new.folded
    trace-diff --html old.folded new.folded -o page.html
    browse differential page.html
}

@test "the example goes from a program to a flame graph" {
    CC="cc $SANITIZE" "$ROOT/examples/flame.sh"
    trace-fmt --folded --weight count word-count.tree | grep -v sort_words | grep -F 'main;' |
        sed 's/.*main;//' | expect_lines 'count_distinct 1' 'count_distinct;compare_words 4999' \
        'make_words 1' 'make_words;next_letter 20000'
    grep -q '"sort_words"' flame.html
    grep -q '<title>sort_words (' flame.svg
}
