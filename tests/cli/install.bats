#!/usr/bin/env bats
# `make install`, and programs built against what it installs.
# shellcheck disable=SC2086,SC2154
# bats file_tags=native

load common
load install

setup_file() {
    export INSTALLED=$BATS_FILE_TMPDIR/prefix
    umask 077
    make_built install PREFIX="$INSTALLED"
    use_prefix "$INSTALLED"
}

@test "every tool comes with its page and completions, and anyone may read them" {
    for source in "$ROOT"/cmd/*.c; do
        tool=$(basename "$source" .c)
        [ -x "$INSTALLED/bin/$tool" ]
        [ -s "$INSTALLED/share/man/man1/$tool.1" ]
        [ -s "$INSTALLED/share/zsh/site-functions/_$tool" ]
        bash -n "$INSTALLED/share/bash-completion/completions/$tool"
        sed -nE 's/.* -l ([a-z-]+) .*/--\1/p' \
            "$INSTALLED/share/fish/vendor_completions.d/$tool.fish" | sort | expect_same options_of "$tool"
    done
    diff -r "$ROOT/libtrace/include" "$INSTALLED/include"
    [ -z "$(find "$INSTALLED" ! -perm -o=r)" ]
}

@test "a traced program links the library and nothing else, and the main job runs" {
    pkg-config --libs tracepipe | xargs | expect_lines "-L$INSTALLED/lib -ltracepipe"
    check_main_job
}

@test "TRACEPIPE_OUTPUT finds the installed recorder, which is not in PATH" {
    build_example client-server
    env -i ASAN_OPTIONS=detect_leaks=0 PATH=/nowhere TRACEPIPE_OUTPUT=t ./client-server 3
    [ "$(trace-fmt --strict t | wc -l)" -ge 3 ]
}

@test "the example filter builds against the installed files, and behaves like a tool" {
    check_own_filter
    head -c -20 io.json >cut.json
    run -3 --separate-stderr sh -c './throughput cut.json >cut.trace'
    expect_in "$stderr" './throughput: cut.json:'
    run -3 trace-fmt cut.trace
    run -2 ./throughput absent
    expect_in "$output" 'absent: '
}

@test "the headers suit strict C and C++" {
    printf '#include <tracepipe/%s.h>\n' pipeline trace >both.c
    cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$INSTALLED/include" both.c
    c++ -std=c++17 -Wall -Wextra -Werror -fsyntax-only -I"$INSTALLED/include" -xc++ both.c
}

@test "the library shows no name that could be a user's" {
    nm -gj --defined-only "$INSTALLED/lib/libtracepipe.a" | grep -Ev '^(tracepipe_|$)|\.o:$' |
        expect_lines __cyg_profile_func_enter __cyg_profile_func_exit
}

@test "DESTDIR stages the files, and uninstall takes back just those" {
    mkdir -p 'a stage/opt/t/bin'
    touch 'a stage/opt/t/bin/other'
    make_built install DESTDIR="$PWD/a stage" PREFIX=/opt/t TOOL_NAMES=trace-sort
    grep -qx prefix=/opt/t 'a stage/opt/t/lib/pkgconfig/tracepipe.pc'
    run -1 grep -rlF "$PWD" 'a stage'
    make_built uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/t
    find 'a stage' ! -type d -o -name '*tracepipe*' | expect_lines 'a stage/opt/t/bin/other'
    run -2 make_built install PREFIX=relative
    expect_in "$output" 'absolute path'
}
